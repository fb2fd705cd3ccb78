// Ask the notebook for what a page cannot do. kernelscope's JupyterLab extension answers, where there is one.
// A refusal is an Error whose `reason` is "no-host", "no-kernel", "no-answer" or "edited".

function askHost(node, action, data) {
  const detail = { action, data, answer: null };
  node.dispatchEvent(new CustomEvent("kernelscope", { bubbles: true, detail }));
  return detail.answer ?? Promise.reject(Object.assign(new Error("no-host"), { reason: "no-host" }));
}

function askKernel(node, request) {
  return askHost(node, "askKernel", request);
}

// Where the notebook cannot be edited, a button copies its text.
function mountButton(control) {
  const { action, data, text } = JSON.parse(control.dataset.press);
  control.style.display = "";
  control.onclick = () => askHost(control, action, data).catch(async ({ reason }) => {
    await navigator.clipboard?.writeText(text || data.text);
    const cause = reason === "edited" ? "The cell has been edited" : "This page cannot edit the notebook";
    control.textContent = navigator.clipboard ? `${cause}, so the text was copied. Paste it there` : cause;
  });
}
