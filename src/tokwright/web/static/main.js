// The page's frame: tabs, the choice of tokenizers, and the theme.
import * as panels from "./panels.js";
import { tokenize } from "./tokenize.js";

const setUps = { tokenize, ...panels };
const tabs = [...document.querySelectorAll("[role=tab]")];
const panelOf = (tab) => document.getElementById(`${tab.value}-panel`);
const refreshers = new Map(tabs.map((tab) => [tab, setUps[tab.value](panelOf(tab))]));
const upToDate = new Set();

function showTab() {
  const current = tabs.find((tab) => `#${tab.value}` === location.hash) ?? tabs[0];
  for (const tab of tabs) {
    tab.ariaSelected = String(tab === current);
    tab.tabIndex = tab === current ? 0 : -1;
    panelOf(tab).hidden = tab !== current;
  }
  if (!upToDate.has(current)) refreshers.get(current)();
  upToDate.add(current);
}

for (const [index, tab] of tabs.entries()) {
  tab.onclick = () => {
    history.replaceState(null, "", `#${tab.value}`);
    showTab();
  };
  tab.onkeydown = (event) => {
    const to = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: -1 }[event.key];
    if (to === undefined || event.altKey) return;
    event.preventDefault();
    tabs.at(to % tabs.length).focus();
    tabs.at(to % tabs.length).click();
  };
}

document.getElementById("tokenizers").onchange = () => {
  upToDate.clear();
  showTab();
};
addEventListener("hashchange", showTab);
addEventListener("submit", (event) => event.preventDefault());
showTab();

const theme = document.getElementById("theme");
document.body.dataset.theme = theme.value = localStorage.getItem("tokwright-theme") ?? "";
theme.onchange = () => {
  document.body.dataset.theme = theme.value;
  localStorage.setItem("tokwright-theme", theme.value);
};
