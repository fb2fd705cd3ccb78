// Making elements, and writing numbers.

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function button(label, title, onclick, className = "") {
  return element("button", { type: "button", title, onclick, className }, label);
}

function notice(...children) {
  return element("div", { className: "ks-notice", role: "status" }, ...children);
}

function escapeHtml(text) {
  return text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
}

function largest(numbers) {
  return numbers.reduce((most, number) => Math.max(most, number), 0);
}

function brief(number) {
  const digits = number >= 1e3 && number < 1e4 ? 4 : 3;
  return number.toLocaleString("en", { notation: number < 1e4 ? "standard" : "compact", maximumSignificantDigits: digits });
}

function percent(share) {
  return `${Math.round(100 * share)}%`;
}
