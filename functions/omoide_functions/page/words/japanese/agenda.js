// @ts-nocheck
// The Japanese for the agenda.
export const AGENDA = {
  "Agenda": "予定",
  "The week ahead": "これからの1週間",
  "Later": "それ以降",
  "Plans appear here as you talk. Try “Remind me on Friday at 8”.":
    "会話に出た予定がここに並びます。「金曜の8時に教えて」のように話しかけてください。",
  "Reminder": "リマインダー",
  "Snooze": "スヌーズ",
  "10 minutes": "10分後",
  "An hour": "1時間後",
  "A day": "1日後",
  "It comes again: {0}": "{0} にもう一度お知らせします。",
  "Take off the agenda": "予定から外す",
  "Taken off the agenda.": "予定から外しました。",
  "Add a plan": "予定を追加",
  "Change the plan": "予定を変更",
  "Set a date": "日時を設定",
  "Planned: {0}": "予定：{0}",
  "Date": "日付",
  "Time": "時刻",
  "By the clock in {0}.": "{0} の時刻です。",
  "With none, a reminder comes at 9:00.": "空欄の場合、リマインダーは 9:00 に届きます。",
  "Repeats": "繰り返し",
  "Never": "なし",
  "Every day": "毎日",
  "Monday to Friday": "月曜から金曜",
  "Every week": "毎週",
  "Every second week": "隔週",
  "Every month": "毎月",
  "Every year": "毎年",
  "Last day": "最終日",
  "Remind me": "通知する",
  "Notifications": "通知",
  "Turn on": "オンにする",
  "Turn off": "オフにする",
  "Reminders come to this device.": "リマインダーはこの端末に届きます。",
  "Reminders do not come to this device.": "リマインダーはこの端末には届きません。",
  "No device will be notified, so a reminder waits for your next chat.":
    "通知を受け取る端末がないため、リマインダーは次の会話でお伝えします。",
  "On an iPhone or iPad, add this page to the Home Screen, and open it from there.":
    "iPhone や iPad では、このページをホーム画面に追加し、そこから開いてください。",
  "The last day is before the first.": "最終日が開始日より前になっています。",
  "It would never repeat on that date.": "その日付では繰り返せません。",
  "Notifications are blocked. Allow them in the browser's settings for this site.":
    "通知がブロックされています。ブラウザの設定で、このサイトの通知を許可してください。",
  "This browser could not reach its push service. A private window has none.":
    "ブラウザがプッシュ通知サービスに接続できませんでした。プライベートウィンドウでは使えません。",
  "omoide does not know this browser's push service.":
    "このブラウザのプッシュ通知サービスには対応していません。",
};
