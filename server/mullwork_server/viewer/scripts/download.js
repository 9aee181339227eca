// Saving a patch from a page that stands alone. As an App, the page asks its host.

import { el } from "./dom.js";

export const PATCH_TYPE = "text/x-patch";

export function downloadHere(name, base64) {
  el("a", { href: `data:${PATCH_TYPE};base64,${base64}`, download: name }).click();
  return true;
}
