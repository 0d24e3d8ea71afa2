// Holds back the server's values for a number box while it has the focus, since each would replace what is being typed.
// The box follows the server again once it is left, which Enter does too.
document.addEventListener("focusin", ({ target: box }) => {
  const page = window.__viserMutable;
  const queue = page.messageQueue;
  if (!box.matches(".mantine-NumberInput-input") || Object.hasOwn(queue, "splice")) return;
  let row = box;
  while (!row.querySelector("label")) row = row.parentElement;
  const uuid = row.querySelector("label").htmlFor;
  const isValue = (message) => message.type === "GuiUpdateMessage" && message.uuid === uuid && "value" in message.updates;

  let withheld = [];
  // viser takes the messages that have arrived with this method.
  queue.splice = (...range) => {
    const messages = Array.prototype.splice.apply(queue, range);
    withheld = [...withheld, ...messages.filter(isValue)].slice(-1);
    return messages.filter((message) => !isValue(message));
  };
  // viser would take the "-0" of "-0.5" for a number, and write it back as "0". It passes over what is not finite.
  const isFinite = Number.isFinite;
  Number.isFinite = (value) => isFinite(value) && !(Object.is(value, -0) && window.event?.target === box);
  const focus = new AbortController();
  const on = (type, handle) => box.addEventListener(type, handle, { signal: focus.signal });
  on("input", () => (withheld = []));
  on("keydown", ({ key }) => key === "Enter" && box.blur());
  on("blur", () => {
    focus.abort();
    delete queue.splice;
    Number.isFinite = isFinite;
    queue.unshift(...withheld);
    page.requestRender();
  });
});
