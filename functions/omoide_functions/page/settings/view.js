// @ts-nocheck
// The settings, in four tabs.
import { tabbed } from "../parts/layout.js";
import { t } from "../words/words.js";
import { devicesTab } from "./devices.js";
import { exportCard } from "./export.js";
import { generalTab } from "./general.js";
import { gistCard } from "./gist.js";
import { importCard } from "./import.js";
import { usageTab } from "./usage.js";

export const settingsView = () => ({
  title: t("Settings"),
  body: tabbed("settings", {
    general: [t("General"), generalTab],
    devices: [t("Devices"), devicesTab],
    data: [t("Your data"), () => [importCard(), gistCard(), exportCard()]],
    usage: [t("Usage"), usageTab],
  }),
});
