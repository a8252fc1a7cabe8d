// The one place where the page says that something went wrong.

import { hasKey } from "./api.js";
import { $ } from "./dom.js";

const USE_HINT = " On this page, do that with the “Use” menus in the table of columns.";

/** A fault in what the user typed or chose. */
export class Mistake extends Error {
  constructor(message, control) {
    super(message);
    this.control = control;
  }
}

export function showError(error) {
  if (error.name === "AbortError") return;
  const locked = error.status === 401;
  $("error").textContent = locked ? "The service does not know this key." : error.message;
  if (/`(ignore|predictors|categorical|random_effects)`/.test(error.message)) $("error").append(USE_HINT);
  $("error").hidden = locked && !hasKey();
  if (locked) $("key-form").hidden = false;
  const control = locked ? $("key") : error.control;
  control?.closest("details")?.setAttribute("open", "");
  control?.focus();
}

export const guarded = (action) => async (event) => {
  event?.preventDefault();
  $("error").hidden = true;
  try {
    await action(event);
  } catch (error) {
    showError(error);
  }
};
