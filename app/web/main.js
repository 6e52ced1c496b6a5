// Joins the parts. The address's fragment names what is open, so Back and Reload work.

import { byId } from "./dom.js";
import { onFiles } from "./files.js";
import { showHome } from "./home.js";
import { reporting } from "./problems.js";
import { watchReadiness } from "./readiness.js";
import { whileReading } from "./reading_banner.js";
import { subjectAt, Upload } from "./subjects.js";
import { Workspace } from "./workspace.js";

const workspace = new Workspace();
const address = () => location.hash.slice(1);

async function followAddress() {
  const wanted = address();
  if (!wanted) {
    showScreen("welcome");
    return showHome();
  }
  try {
    const subject = await subjectAt(wanted);
    if (wanted === address()) await workspace.open(subject);
    if (wanted === address()) showScreen("workspace");
  } catch (error) {
    if (wanted !== address()) return;
    history.replaceState(null, "", "#");
    showScreen("welcome");
    if (error.code !== "unauthorized") await showHome();
    throw error;
  }
}

function showScreen(id) {
  for (const screen of document.querySelectorAll("main")) screen.hidden = screen.id !== id;
  document.title = id === "workspace" ? `${workspace.title} · Tablewright` : "Tablewright";
  byId("home").hidden = id === "welcome";
  byId(id).querySelector("h2").focus();
  scrollTo(0, 0);
}

/** Files join what is open. With nothing open that takes them, they are a new upload. */
async function take(files) {
  await whileReading(files.map(({ name }) => name).join(", "), async (signal) => {
    if (workspace.takesFilesAt(address())) return workspace.add(files, signal);
    const upload = new Upload();
    await upload.add(files, signal);
    history.pushState(null, "", `#${upload.address}`);
    await followAddress();
  });
}

onFiles(take);
addEventListener("hashchange", () => reporting(followAddress));
watchReadiness();
reporting(followAddress);
