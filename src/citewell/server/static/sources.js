// What a proof fetches of a run's sources: their stored text, and a picture of a PDF's page.

import { send } from "./api.js";
import { el } from "./report/report.js";

const NOT_SHOWN = "The page cannot be shown"; // as the server opens its own reasons

/** For one revision, because the next may number its sources anew. */
export function sourcesOf(run, signal) {
  const fetched = new Map();

  function cached(path, read) {
    const forget = (error) => {
      fetched.delete(path);
      throw error;
    };
    if (!fetched.has(path)) fetched.set(path, send(`/research/${run}/sources/${path}`, { signal }).then(read).catch(forget));
    return fetched.get(path);
  }

  async function picture(reply) {
    const src = URL.createObjectURL(await reply.blob());
    signal.addEventListener("abort", () => URL.revokeObjectURL(src));
    return { src, highlight: reply.headers.get("X-Highlight")?.split(",").map(Number) };
  }

  return {
    sourceText: (number) => cached(number, (reply) => reply.text()),
    page: ({ source, page, start, end }) => figure(`Page ${page} of source ${source}`, cached(`${source}/pages/${page}?start=${start}&end=${end}`, picture)),
  };
}

function figure(name, loading) {
  const frame = el("div", { className: "sheet", tabIndex: 0 });
  const caption = el("figcaption", {}, "Loading the page");
  const whole = el("figure", { className: "original" }, frame, caption);
  loading.then(
    (picture) => {
      const onclick = () => enlarge(name, picture);
      Object.assign(place(frame, name, picture), { onclick });
      const note = picture.highlight ? name : `${name}. The words could not be located on it.`;
      caption.replaceChildren(note, el("button", { type: "button", className: "quiet", onclick }, "Enlarge"));
    },
    (error) => whole.replaceWith(el("p", { className: "facts" }, error.message.startsWith(NOT_SHOWN) ? error.message : `${NOT_SHOWN}. ${error.message}`)),
  );
  return whole;
}

/** Puts the page in a frame, scrolled to its highlight. */
function place(frame, name, { src, highlight }) {
  const image = el("img", { src, alt: highlight ? `${name}, with the words highlighted` : name });
  image.onload = () => {
    const [top, bottom] = (highlight ?? [0, 0]).map((share) => share * image.height);
    frame.scrollTop = top - Math.max((frame.clientHeight - (bottom - top)) / 2, 0);
  };
  frame.append(image);
  return image;
}

function enlarge(name, picture) {
  const frame = el("div", { className: "sheet", tabIndex: 0 });
  const close = el("button", { type: "button", onclick: () => dialog.close() }, "Close");
  const dialog = el("dialog", { className: "enlarged", ariaLabel: name }, el("p", { className: "actions" }, el("strong", {}, name), close), frame);
  dialog.onclose = () => dialog.remove();
  dialog.onclick = ({ target }) => target === dialog && dialog.close();
  document.querySelector("main").append(dialog);
  dialog.showModal();
  place(frame, name, picture);
}
