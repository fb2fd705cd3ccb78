// Share the keyboard with JupyterLab, whose shortcuts include the arrows and single letters.

const MOVING_KEYS = /^(Arrow\w+|Page\w+|Home|End| )$/;
const EDITING_KEYS = /^([acvxyz]|Arrow\w+|Home|End|Backspace|Delete)$/i;

function isOwnKey(event) {
  const { key, target } = event;
  const isText = target.matches("input");
  const isChord = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  if (isChord) return isText && EDITING_KEYS.test(key) && !(event.shiftKey && /^[cx]$/i.test(key));
  if (key === "Enter") return isText || !event.shiftKey;
  return MOVING_KEYS.test(key) || (target.matches("input, select") && !/^F\d+$/.test(key));
}

// JupyterLab leaves a key alone if the focused element has this attribute. The window hears of each key before it does.
function claimOwnKeys(node) {
  const decide = (event) => node.contains(event.target) && event.target.toggleAttribute("data-lm-suppress-shortcuts", isOwnKey(event));
  node.addEventListener("focusin", () => addEventListener("keydown", decide, true));
  node.addEventListener("focusout", () => removeEventListener("keydown", decide, true));
}
