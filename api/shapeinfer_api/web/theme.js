// Light or dark: the system's choice, until the button overrides it. No module, so that it runs before the first paint.
{
  const KEY = "shapeinfer.theme";
  const root = document.documentElement;
  const systemTheme = () => (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");

  try {
    root.dataset.theme = localStorage.getItem(KEY) ?? "";
  } catch {
    // Storage is switched off, so a choice lasts only as long as the page.
  }

  addEventListener("click", (event) => {
    if (!event.target.closest("#theme")) return;
    const next = (root.dataset.theme || systemTheme()) === "dark" ? "light" : "dark";
    root.dataset.theme = next === systemTheme() ? "" : next;
    try {
      localStorage.setItem(KEY, root.dataset.theme);
    } catch {
      // As above.
    }
  });
}
