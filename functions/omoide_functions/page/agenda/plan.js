// @ts-nocheck
// Adding a plan, and changing a fact's dates.
import { call } from "../core/api.js";
import { changed, write } from "../core/changes.js";
import { h } from "../core/dom.js";
import { bound, checkbox, field, toast } from "../parts/controls.js";
import { openDialog } from "../parts/dialogs.js";
import { t } from "../words/words.js";

export const factPath = (id) => `facts/${encodeURIComponent(id)}`;

const DAYS_IN_EVERY_MONTH = 28;

/** An RRULE skips a month that lacks its day. This one takes that month's last day instead. */
function monthly(day) {
  const wanted = Number(day.slice(8));
  if (wanted <= DAYS_IN_EVERY_MONTH) return "FREQ=MONTHLY";
  return `FREQ=MONTHLY;BYMONTHDAY=${[28, 29, 30, 31].filter((each) => each <= wanted)};BYSETPOS=-1`;
}

const rules = (day) => ({
  never: [t("Never"), ""],
  daily: [t("Every day"), "FREQ=DAILY"],
  weekdays: [t("Monday to Friday"), "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR"],
  weekly: [t("Every week"), "FREQ=WEEKLY"],
  fortnightly: [t("Every second week"), "FREQ=WEEKLY;INTERVAL=2"],
  monthly: [t("Every month"), monthly(day)],
  yearly: [t("Every year"), "FREQ=YEARLY"],
});

const choiceFor = (on, repeat) =>
  Object.entries(rules(on.slice(0, 10))).find(([, [, rule]]) => rule === repeat)?.[0] ?? "own";

export const repeatsInWords = ({ on, repeat }) =>
  rules(on.slice(0, 10))[choiceFor(on, repeat)]?.[0] ?? t("Repeats");

/** Change a fact's dates, or without an `id` add a plan. */
export function editPlan({ id, version, text = "", on = "", zone, until, repeat = "", notify = !id }) {
  const atFirst = {
    text,
    day: on.slice(0, 10),
    time: on.slice(11, 16),
    repeats: choiceFor(on, repeat),
    until: until ?? "",
    notify,
  };
  const choices = (day) => ({ ...rules(day), ...(atFirst.repeats === "own" && { own: [repeat, repeat] }) });
  const asFields = (values) => ({
    text: values.text,
    on: values.day && values.time ? `${values.day}T${values.time}` : values.day || "none",
    repeat: (values.day && choices(values.day)[values.repeats][1]) || "none",
    until: values.until || "none",
    notify: Boolean(values.day) && values.notify,
  });
  let base = version;

  async function save(values) {
    const [fields, before] = [asFields(values), asFields(atFirst)];
    if (!id) return write("POST", "facts", fields);
    const edited = Object.fromEntries(Object.entries(fields).filter(([name, each]) => each !== before[name]));
    try {
      // The time on the screen is by the plan's own clock, so that is how it is read.
      return await write("PUT", factPath(id), { ...edited, base, ...(zone && { timezone: zone }) });
    } catch (error) {
      if (error.reason === "fact_changed")
        [{ version: base }] = await Promise.all([call("GET", factPath(id)), changed()]);
      throw error;
    }
  }

  const isElsewhere = zone && zone !== Intl.DateTimeFormat().resolvedOptions().timeZone;
  const option = (values, [name, [label]]) =>
    h("option", { key: name, value: name, selected: name === values.repeats }, label);
  openDialog({
    title: id ? t("Change the plan") : t("Add a plan"),
    values: { ...atFirst },
    body: ({ values }) => [
      field(t("Text"), h("textarea", { rows: 2, ...bound(values, "text") })),
      field(t("Date"), h("input", { type: "date", ...bound(values, "day") })),
      field(
        t("Time"),
        h("input", { type: "time", ...bound(values, "time") }),
        isElsewhere ? t("By the clock in {0}.", zone) : t("With none, a reminder comes at 9:00."),
      ),
      field(
        t("Repeats"),
        h(
          "select",
          { oninput: bound(values, "repeats").oninput },
          Object.entries(choices(values.day)).map((each) => option(values, each)),
        ),
      ),
      field(t("Last day"), h("input", { type: "date", ...bound(values, "until") })),
      checkbox(values, "notify", t("Remind me")),
    ],
    canSubmit: ({ values }) => Boolean(values.text.trim() && (id || values.day)),
    async action(values) {
      await save(values);
      toast(t("Saved."));
    },
  });
}
