// Puts values into fields.

function focused(root = document) {
  const active = root.activeElement;
  return active?.shadowRoot?.activeElement ? focused(active.shadowRoot) : active;
}

const takesText = (element) =>
  element.isContentEditable ||
  element.matches("textarea") ||
  (element.matches("input") && /^(text|search|url|tel|email|password|number)$/.test(element.type));

const fieldOf = (element) => ({
  text: textOf(element),
  isPassword: element.type === "password",
  maxlength: element.maxLength >= 0 ? element.maxLength : null,
});

// Enters text as a paste does: all at once, and subject to maxlength and the page's handlers.
// Chromium applies minlength only to what comes through the protocol, so that is left to enter
// the rest, which this gives.
function insert(field, text) {
  if (field.select) field.select();
  else getSelection().selectAllChildren(field);
  if (window.chrome && text) {
    // It lays the field out anew for each line that it inserts, which takes minutes for
    // thousands. So whole lines that are well within maxlength are assigned.
    const room = Math.min(text.length, field.maxLength >= 0 ? field.maxLength : Infinity);
    const lines = field.matches("textarea") && room > 1 ? text.lastIndexOf("\n", room - 2) + 1 : 0;
    if (lines) {
      assign(field, text.slice(0, lines));
      field.setSelectionRange(lines, lines);
    }
    return text.slice(lines);
  }
  const inputType = text ? "insertText" : "deleteContentBackward";
  const offer = { inputType, data: text, bubbles: true, cancelable: true, composed: true };
  if (field.dispatchEvent(new InputEvent("beforeinput", offer))) {
    document.execCommand(text ? "insertText" : "delete", false, text);
  }
  return null;
}

// React hides a plain assignment from its own handlers.
const assign = (field, value) => Reflect.set(Object.getPrototypeOf(field), "value", value, field);

// Sets a field that takes a choice, such as a date.
function choose(field, value) {
  assign(field, value);
  for (const type of ["input", "change"]) field.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
}

// Takes away what would keep a value from reaching the server.
function unlimit(field) {
  for (const name of ["maxlength", "minlength", "pattern", "min", "max", "required"]) field.removeAttribute(name);
  if (field.form) field.form.noValidate = true;
}

const controlOf = (element) => element.control ?? element;

// Whether it is checked, or null if it is nothing that can be.
function checkedState(element) {
  if (element.matches("[type=checkbox], [type=radio]")) return element.checked;
  return element.hasAttribute("aria-checked") ? element.getAttribute("aria-checked") === "true" : null;
}
