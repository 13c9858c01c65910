// The import page's bar: first for the upload, and then for the counts that the answer starts with.
onHtmx("beforeSend", ({ xhr }) => {
  const [bar] = /** @type {HTMLProgressElement[]} */ (all("[data-import] progress"));
  if (!bar) return;
  /** @type {(done: number, total: number) => void} */
  const show = (done, total) => (done < total ? Object.assign(bar, { max: total, value: done }) : bar.removeAttribute("value"));
  bar.hidden = false;
  xhr.upload.addEventListener("progress", (event) => show(event.loaded, event.total));
  xhr.addEventListener("progress", () => {
    const counts = /<!--(\d+)\/(\d+)-->$/.exec(xhr.responseText.slice(-50));
    if (counts) show(Number(counts[1]), Number(counts[2]));
  });
  xhr.addEventListener("loadend", () => (bar.hidden = true));
});

// A browser refuses to read a file that has changed on disk since it was chosen, and reports a failure of the network.
document.addEventListener("htmx:sendError", async (event) => {
  const form = event.target instanceof Element && event.target.closest("[data-import]");
  if (!form) return;
  event.stopPropagation();
  const [input] = /** @type {HTMLInputElement[]} */ (all("[type=file]", form));
  const readable = await input.files?.[0]?.slice(0, 1).arrayBuffer().then(() => true, () => false);
  if (readable !== false) return toast("offline");
  const [problem] = all("[data-stale-file]", form);
  Object.assign(problem, { hidden: false, textContent: problem.dataset.staleFile });
  input.value = "";
  input.focus();
  input.scrollIntoView({ block: "center" });
}, true);

on("change", "[data-import] [type=file]", () => (all("[data-stale-file]")[0].hidden = true));

onHtmx("afterSettle", () => all("#import-summary")[0]?.focus());
