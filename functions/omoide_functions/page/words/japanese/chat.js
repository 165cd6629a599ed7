// @ts-nocheck
// The Japanese for the chat.
export const CHAT = {
  "Remove {0}": "{0} を外す",
  "Message": "メッセージ",
  "Ask without being remembered": "記憶に残さずに聞く",
  "Attach a text file": "テキストファイルを添付",
  "Stop": "停止",
  "Send": "送信",
  "Untitled": "無題",
  "Rename": "名前を変更",
  "Title": "タイトル",
  "Options for “{0}”": "「{0}」のメニュー",
  "Today": "今日",
  "Yesterday": "昨日",
  "Not sent": "未送信",
  "Edit the message": "メッセージを編集",
  "More": "その他",
  "This takes the place of the message and all that follows it.":
    "このメッセージと、それ以降のやり取りが置き換わります。",
  "Not answered": "未回答",
  "Copy": "コピー",
  "Cut short": "途中まで",
  "Please continue.": "続きをお願いします。",
  "Regenerate": "回答を作り直す",
  "Thinking": "考え中",
  "The memory is being put in order, so this answer could not draw on all of it.":
    "記憶を整理中のため、この回答では一部の記憶を参照できませんでした。",
  "Undone.": "元に戻しました。",
  "Sources ({0})": "参照した記憶（{0}）",
  "What shall I remember?": "何を覚えておきましょう？",
  "Tell me anything. Ask about it later, from any device.":
    "何でも話してください。あとで、どの端末からでも聞けます。",
  "End this private chat?": "プライベートチャットを終了しますか？",
  "It is stored nowhere, so it cannot be brought back.": "どこにも保存されていないため、元には戻せません。",
  "End": "終了",
  "I can draw on what I remember, but nothing said here is stored. It goes when you close this tab.":
    "これまでの記憶は使えますが、ここでの会話は保存されません。タブを閉じると消えます。",
  "This conversation is empty, hidden or erased.": "この会話は空か、隠されたか、消去されています。",
  "Earlier messages": "以前のメッセージ",
  "Later messages": "続きのメッセージ",
  "Chat": "チャット",
  "Go to the end": "最新へ移動",
  "Tell me, or ask": "話す・たずねる",
  "“{0}” has been deleted. You are now talking to “{1}”.":
    "「{0}」は削除されました。今の相手は「{1}」です。",
  "“{0}” has been deleted, so your message was not sent. It is in the box below, where it would go to “{1}”.":
    "「{0}」は削除されたため、送信できませんでした。文章は下の入力欄に残してあります。送ると「{1}」に届きます。",
  "Connection lost": "接続が切れました",
  "Replace those too": "続きも置き換える",
};
