// The data set in hand: reading a file, reading it again with options, and validation data.

import { Mistake, guarded } from "./alerts.js";
import { latestOnly, uploadFile } from "./api.js";
import { showColumns } from "./columns.js";
import { $, counted, element, listed } from "./dom.js";
import { field, openapi, setTexts, texts, values } from "./fields.js";
import { describeSettings, setSettings } from "./settings.js";

const PROMPT = $("file-name").textContent;
const QUERY = openapi.paths["/v1/datasets"].post.parameters;
const OPTIONS = QUERY.filter((option) => option.in === "query" && option.name !== "name");

export let dataset, validation;
/** Aborts whatever is loading a data set, and gives the signal for the next. */
export const nextLoad = latestOnly();
const nextValidation = latestOnly();
let file;

export const typedOptions = () => texts($("read-options"));

/** For another file of the same kind, in which the table may stand elsewhere. */
export function sharedOptions() {
  const { header_row, last_row, sheet, ...options } = values($("read-options"));
  return options;
}

export function clearData(options = {}) {
  nextLoad();
  file = dataset = undefined;
  setValidation();
  showColumns([], new Map());
  setSettings("", {});
  setOptions(options);
  $("file-name").textContent = PROMPT;
  $("dataset").hidden = $("analysis").hidden = true;
}

function setOptions(options, locked = false) {
  setTexts($("read-options"), options);
  $("read-fields").disabled = locked;
  $("options-locked").hidden = !locked;
  $("options-count").textContent = Object.keys(options).length ? `(${describeSettings(options)})` : "";
}

export async function openFile(chosen) {
  // Options belong to one file. Those that were set before there was any are meant for this one.
  clearData(file || dataset ? {} : typedOptions());
  file = chosen;
  await readFile();
  $("response").focus({ preventScroll: true });
}

export async function readFile() {
  setOptions(typedOptions());
  if (!file) return;
  const signal = nextLoad();
  $("dataset").hidden = $("analysis").hidden = true;
  $("file-name").textContent = `Reading ${file.name}…`;
  try {
    show(await uploadFile(file, values($("read-options")), signal));
  } catch (error) {
    if (signal.aborted) throw signal.reason;
    dataset = undefined;
    $("file-name").textContent = `${file.name} was not read`;
    if (OPTIONS.some(({ name }) => error.message.includes(`\`${name}\``))) $("reading").open = true;
    throw error;
  }
}

/** An earlier job's data set. Its file is not at hand, so it cannot be read anew. */
export function openStored(stored, uses, options) {
  show(stored, uses);
  setOptions(options, true);
}

function show(described, uses) {
  dataset = described;
  const lost = showColumns(dataset.columns, uses);
  const notes = [...dataset.notes];
  if (lost.length) notes.unshift(`As the file is now read, your choice for ${listed(lost)} no longer applies.`);
  $("file-name").textContent = dataset.name ?? "An unnamed data set";
  $("dataset-size").textContent = `${counted(dataset.rows, "row")} and ${counted(dataset.columns.length, "column")}.`;
  $("dataset-notes").replaceChildren(...notes.map((note) => element("li", {}, note.replaceAll("`", ""))));
  $("dataset").hidden = $("analysis").hidden = false;
}

export function setValidation(described) {
  validation = described;
  $("validation-state").textContent = described ? `${described.name}: ${counted(described.rows, "row")}.` : "";
  $("drop-validation").hidden = !described;
  return nextValidation();
}

export function validationId() {
  if (validation && !validation.id) throw new Mistake("The validation data are still being read.", $("validation"));
  return validation?.id;
}

/** The file of a file input, which is emptied so that the same file can be chosen again. */
export function takeFile(input) {
  const [chosen] = input.files;
  input.value = "";
  return chosen;
}

$("read-fields").append(...OPTIONS.map((option) => field(option.name, option.schema, { example: option.schema.items && "a, b" })));
$("drop-validation").onclick = () => setValidation();
$("validation").onchange = guarded(async () => {
  const chosen = takeFile($("validation"));
  if (!chosen) return;
  const signal = setValidation();
  validation = { name: chosen.name };
  $("validation-state").textContent = `Reading ${chosen.name}…`;
  try {
    setValidation(await uploadFile(chosen, sharedOptions(), signal));
  } catch (error) {
    if (!signal.aborted) setValidation();
    throw error;
  }
});
