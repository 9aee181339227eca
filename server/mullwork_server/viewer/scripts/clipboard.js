// Copying text exactly. What is drawn lacks carriage returns and the last newline, which a patch needs.

import { el } from "./dom.js";

/** Have a copy of the whole of `block` give `text`. */
export function copiesAs(block, text) {
  block.addEventListener("copy", (event) => {
    const squeezed = (words) => words.replace(/\s/g, "");
    if (squeezed(getSelection().toString()) !== squeezed(block.textContent)) return;
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  });
  return block;
}

export function copyButton(text, block) {
  async function copy({ target }) {
    getSelection().selectAllChildren(copiesAs(block, text));
    // A host's frame is seldom allowed the newer way. If both fail, the reader can copy the selection.
    const copied = document.execCommand("copy") || (await navigator.clipboard?.writeText(text).then(() => true, () => false));
    if (copied) getSelection().removeAllRanges();
    target.textContent = copied ? "Copied" : "Selected";
  }
  return el("button.quiet", { click: copy }, "Copy");
}
