// Tells the server the viewer's time zone. It runs before anything is drawn, so that a page which was
// made for another zone is never seen.
{
  const page = document.documentElement.dataset;
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const told = () => document.cookie.split("; ").includes(`pith_zone=${zone}`);
  if (zone && !told()) {
    document.cookie = `pith_zone=${zone}; path=${page.root}; max-age=31536000; samesite=lax`;
    // Only once: the server may not know the zone, and the browser may keep no cookies.
    if (told() && page.zone !== zone && "reload" in page) location.reload();
  }
}
