// Asking for a line of text. The dialog has to be left first, so no key meant for a row lands in the text.
import { $, setText } from "./dom.js";

export function askText({ title, about, text, most }, onSave) {
  setText("asking-title", title);
  setText("asking-about", about);
  Object.assign($("asked"), { value: text, maxLength: most });
  $("asking").querySelector("form").onsubmit = ({ submitter }) => void (submitter.value && onSave($("asked").value.trim()));
  $("asking").showModal();
  $("asked").select();
}
