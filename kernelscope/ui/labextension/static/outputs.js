// What an output cannot do by itself: ask the kernel, edit the notebook, and know that its kernel is gone.
// An output's script sends the event that views/static/host.js describes.

const EVENT = "kernelscope";
const COMM_TARGET = "kernelscope";

function refusal(reason) {
  return Object.assign(new Error(reason), { reason });
}

function askKernel({ panel }, request) {
  const kernel = panel.sessionContext.session?.kernel;
  if (!kernel || kernel.status === "dead") return Promise.reject(refusal("no-kernel"));
  return new Promise((resolve, reject) => {
    const comm = kernel.createComm(COMM_TARGET);
    comm.onMsg = (message) => resolve(message.content.data);
    comm.onClose = () => reject(refusal("no-answer"));
    comm.open(request).done.catch(() => reject(refusal("no-kernel")));
  });
}

function insertCell({ panel, index }, { text }) {
  panel.model.sharedModel.insertCell(index + 1, { cell_type: "code", source: text });
  panel.content.activeCellIndex = index + 1;
  panel.content.scrollToItem(index + 1);
}

// Only a cell that is all one magic is run, since other Python could do anything.
function replaceLine({ app, panel, index }, { before, after }) {
  const cell = panel.content.widgets[index].model.sharedModel;
  const lines = cell.getSource().split("\n");
  const words = (line) => line.trim().split(/\s+/).join(" ");
  const [place, twin] = [...lines.keys()].filter((each) => words(lines[each]) === words(before));
  if (place === undefined || twin !== undefined) throw refusal("edited");
  lines[place] = lines[place].match(/^\s*/)[0] + after;
  cell.setSource(lines.join("\n"));
  if (!before.startsWith("%%") && lines.filter((line) => line.trim()).length > 1) return;
  panel.content.deselectAll();
  panel.content.activeCellIndex = index;
  app.commands.execute("notebook:run-cell");
}

const ACTIONS = { askKernel, insertCell, replaceLine };

// Widgets outlive their kernel on the page, and would take input that goes nowhere.
function retireControls(panel) {
  for (const controls of panel.content.widgets.flatMap((cell) => [...cell.node.querySelectorAll(".ks-controls")])) {
    controls.classList.add("ks-retired");
    for (const control of controls.querySelectorAll("input, select, button")) control.disabled = true;
  }
}

function connect(app, panel) {
  panel.node.addEventListener(EVENT, ({ target, detail }) => {
    const index = panel.content.widgets.findIndex((cell) => cell.node.contains(target));
    detail.answer = (async () => ACTIONS[detail.action]({ app, panel, index }, detail.data))();
  });
  panel.sessionContext.kernelChanged.connect((_, { oldValue }) => oldValue && retireControls(panel));
  panel.sessionContext.statusChanged.connect((_, status) => {
    if (["restarting", "autorestarting", "dead"].includes(status)) retireControls(panel);
  });
}

export default async function plugin(shared) {
  const { INotebookTracker } = await shared("@jupyterlab/notebook");
  return {
    id: "kernelscope:outputs",
    description: "Lets kernelscope's outputs load listings from the kernel, and write into their notebook.",
    autoStart: true,
    requires: [INotebookTracker],
    activate(app, notebooks) {
      notebooks.forEach((panel) => connect(app, panel));
      notebooks.widgetAdded.connect((_, panel) => connect(app, panel));
    },
  };
}
