for (const t of document.querySelectorAll("time")) {
  t.textContent = new Date(t.dateTime).toLocaleString(document.documentElement.lang, {
    year: "numeric", month: "long", day: "numeric", hour: "numeric", minute: "2-digit", timeZoneName: "short",
  });
}
