// Keeps what a user types into a number box. viser would replace it with each value that the server sends.
// The box follows the server again once it is left, which Enter does too.
document.addEventListener("focusin", ({ target: box }) => {
  if (!box.matches(".mantine-NumberInput-input") || Object.hasOwn(box, "setSelectionRange")) return;
  const text = Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value");
  const reacts = Object.getOwnPropertyDescriptor(box, "value");
  const isArrow = (event) => event?.target === box && ["ArrowUp", "ArrowDown"].includes(event.key);
  const focus = new AbortController();
  const on = (type, handle) => box.addEventListener(type, handle, { signal: focus.signal });

  Object.defineProperty(box, "value", { ...reacts, set: (value) => isArrow(window.event) && reacts.set.call(box, value) });
  box.setSelectionRange = () => {};
  on("input", () => {
    const number = box.value.replace(",", ".").replace(/[^-.0-9]/g, "");
    if (number !== box.value) text.set.call(box, number);
  });
  on("keydown", ({ key }) => key === "Enter" && box.blur());
  on("blur", () => {
    focus.abort();
    delete box.setSelectionRange;
    Object.defineProperty(box, "value", reacts);
    box.value = box.defaultValue; // where React keeps the latest value
  });
});
