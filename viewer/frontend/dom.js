// Small helpers for building the page. Strings always become text nodes, never markup.

export function el(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter((child) => child !== null && child !== undefined && child !== false));
  return node;
}

export function coloured(node, colour) {
  if (colour) node.style.setProperty("--speaker", colour);
  return node;
}

/** 83.46 gives "1:23", or "1:23.4" with tenths. */
export function stamp(seconds, tenths = false) {
  const all = Math.floor(Math.abs(seconds) * 10 + 1e-6);
  const [hours, minutes, rest] = [Math.floor(all / 36000), Math.floor(all / 600) % 60, Math.floor(all / 10) % 60];
  const two = (number) => String(number).padStart(2, "0");
  const whole = hours ? `${hours}:${two(minutes)}:${two(rest)}` : `${minutes}:${two(rest)}`;
  return `${seconds < 0 ? "−" : ""}${whole}${tenths ? `.${all % 10}` : ""}`;
}

export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}
