// Keeps a page up to date: while <main> has data-live, fetch the page again and swap in what changed.
// An update is an ordinary page load, so it passes the same access check.
const REFRESH_MILLISECONDS = 2000;
const main = document.querySelector("main");

// Each section's HTML as the server sent it. The DOM's own changes when the visitor opens a <details>.
const servedHtml = new WeakMap([...main.children].map((section) => [section, section.outerHTML]));

// Replace a section that has changed, leaving each <details> as open or closed as it was.
function updateSection(section, fresh) {
  if ("keep" in section.dataset) return; // it holds a form, which the visitor may be filling in
  if (servedHtml.get(section) === fresh.outerHTML) return;
  servedHtml.set(fresh, fresh.outerHTML);
  for (const details of fresh.querySelectorAll("details[id]")) {
    const shown = document.getElementById(details.id);
    if (shown) details.open = shown.open;
  }
  section.replaceWith(fresh);
}

function sectionIds(sections) {
  return sections.map((section) => section.id).join();
}

async function fetchMain() {
  const response = await fetch(location.href);
  // An outage leaves the page as it is. A refusal replaces it, since access has been lost.
  if (response.status >= 500) throw new Error(response.statusText);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  return page.querySelector("main");
}

async function refresh() {
  const freshMain = await fetchMain();
  const sections = [...main.children];
  const freshSections = [...freshMain.children];
  if (sectionIds(sections) === sectionIds(freshSections)) {
    sections.forEach((section, index) => updateSection(section, freshSections[index]));
  } else {
    main.replaceChildren(...freshSections);
  }
  main.className = freshMain.className;
  main.toggleAttribute("data-live", "live" in freshMain.dataset);
}

async function refreshWhileLive() {
  const staleWarning = document.getElementById("stale");
  while ("live" in main.dataset) {
    await new Promise((resolve) => setTimeout(resolve, REFRESH_MILLISECONDS));
    if (document.hidden) continue;
    try {
      await refresh();
      staleWarning.hidden = true;
    } catch {
      staleWarning.hidden = false;
    }
  }
}

refreshWhileLive();
