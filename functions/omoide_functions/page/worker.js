// @ts-nocheck
// The service worker. It only shows reminders: it handles no fetch, and keeps nothing.

addEventListener("install", () => self.skipWaiting());

// Safari shows such a message by itself.
addEventListener("push", (event) => {
  if (!event.data) return;
  const { title, body, tag, navigate } = event.data.json().notification;
  event.waitUntil(self.registration.showNotification(title, { body, tag, data: navigate }));
});

addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(self.clients.openWindow(event.notification.data));
});
