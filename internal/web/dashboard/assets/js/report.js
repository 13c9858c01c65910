// Charts, printing and live clicks.
{
  const pollEvery = 2000;
  const redrawEvery = 10000;

  /**
   * Shows the numbers of one bar, or of none for an index that there is not.
   * @param {HTMLElement} chart
   * @param {number} index
   */
  const read = (chart, index) => {
    const bars = all(".bars rect", chart);
    const [tip, when, count] = all(".tip, .tip *", chart);
    bars.forEach((bar, i) => bar.classList.toggle("read", i === index));
    when.textContent = bars[index]?.dataset.when ?? "";
    count.textContent = bars[index]?.dataset.count ?? "";
    if (!bars[index]) return;
    const bar = bars[index].getBoundingClientRect();
    const left = bar.left + bar.width / 2 - chart.getBoundingClientRect().left - tip.offsetWidth / 2;
    tip.style.left = `${Math.max(4, Math.min(left, chart.offsetWidth - tip.offsetWidth - 4))}px`;
  };

  for (const type of /** @type {const} */ (["pointermove", "pointerdown"])) {
    on(type, ".chart", (chart, event) => {
      const plot = all("svg", chart)[0].getBoundingClientRect();
      read(chart, Math.floor(((event.clientX - plot.left) / plot.width) * all(".bars rect", chart).length));
    });
  }
  on("pointerout", ".chart", (chart, event) => event.pointerType === "mouse" && read(chart, -1));
  on("focusout", ".chart", (chart) => read(chart, -1));
  on("keydown", ".chart", (chart, event) => {
    const bars = all(".bars rect", chart);
    const at = bars.findIndex((bar) => bar.matches(".read"));
    const last = bars.length - 1;
    const next = { ArrowLeft: at < 0 ? last : Math.max(0, at - 1), ArrowRight: Math.min(last, at + 1), Home: 0, End: last, Escape: -1 }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    read(chart, next);
  });

  on("click", "[data-print]", () => print());

  // New clicks redraw the report too, but not often, and not while someone is using it.
  let drawn = { poll: all("#live")[0]?.getAttribute("hx-get"), at: 0 };
  const follow = () => {
    if (document.hidden) return;
    const [live] = all("#live");
    const poll = live.getAttribute("hx-get");
    if (poll !== drawn.poll && Date.now() - drawn.at > redrawEvery && !all("#report:focus-within, #report [open], #report .read").length) {
      drawn = { poll, at: Date.now() };
      htmx.ajax("get", location.href, { source: "#report", target: "#report", select: "#report", swap: "outerHTML" });
    }
    live.dispatchEvent(new Event("poll"));
  };
  if (drawn.poll) setInterval(follow, pollEvery);
}
