// @ts-nocheck
// The Japanese for failures.
export const ERRORS = {
  "The text": "文章",
  "The search": "検索する言葉",
  "The summary": "要約",
  "The title": "タイトル",
  "The name": "名前",
  "The character": "性格や話し方",
  "The model's name": "モデル名",
  "The temperature": "Temperature の値",
  "The token": "トークン",
  "The gist's address": "Gist のアドレス",
  "The date": "日付",
  "This private chat": "このプライベートチャット",
  "The file": "ファイル",
  "What was sent": "送信した内容",
  "{0} is missing.": "{0}を入力してください。",
  "{0} must be a number.": "{0}は数字で入力してください。",
  "{0} must be at least {1}.": "{0}は {1} 以上にしてください。",
  "{0} must be at most {1}.": "{0}は {1} 以下にしてください。",
  "{0} is too long. It can have about {1} letters, or {2} Japanese characters.":
    "{0}が長すぎます。日本語で約 {2} 文字、英数字で {1} 文字までです。",
  "{0} is too long.": "{0}が長すぎます。",
  "That has already been undone.": "すでに元に戻されています。",
  "Something was hidden or erased while this answer was written, so it was not kept.":
    "回答の途中で何かが隠されたか消去されたため、この回答は保存しませんでした。",
  "The answer is still being written. Try again in a moment.":
    "まだ回答を作成中です。少し待ってからお試しください。",
  "That fact has ended. Correct the current one, or add a new one.":
    "その事実はすでに終了しています。現在の事実を訂正するか、新しく追加してください。",
  "A line that you changed has since been hidden or erased. Close this, and edit the summary again.":
    "変更した行は、その後に隠されたか消去されました。いったん閉じて、編集し直してください。",
  "GitHub has no gist at that address.": "そのアドレスの Gist は見つかりません。",
  "That gist has several files, and none of them is a summary.":
    "その Gist には複数のファイルがありますが、要約のファイルがありません。",
  "The gist is being synced. Try again in a minute.":
    "Gist を同期中です。1 分ほど待ってからお試しください。",
  "No gist is linked any more.": "Gist の連携はすでに解除されています。",
  "More would be erased than was shown, so nothing was. The list above is the new one.":
    "表示したものより対象が増えたため、消去しませんでした。上の一覧が最新です。",
  "This device's key is for chat only.": "この端末のキーはチャット専用です。",
  "That key has already been revoked.": "そのキーはすでに無効です。",
  "You can have {0} keys. Revoke one first.": "キーは {0} 個までです。先にどれかを無効にしてください。",
  "A name has up to {0} characters, starts with a letter or a digit, and has none of these: {1}":
    "名前は {0} 文字までで、文字か数字で始めてください。次の記号は使えません：{1}",
  "That persona has been deleted.": "そのペルソナは削除されています。",
  "That name is taken.": "その名前はすでに使われています。",
  "This persona was changed on another device. Close this, and edit it again.":
    "このペルソナは別の端末で変更されました。いったん閉じて、編集し直してください。",
  "You can have {0} personas. Delete one first.": "ペルソナは {0} 個までです。先にどれかを削除してください。",
  "This is a chat between people. Importing it would take their words for yours.":
    "これは人どうしのチャットです。取り込むと、相手の発言があなたのものとして記憶されてしまいます。",
  "This table has no columns for the speaker and the message.": "この表には、発言者とメッセージの列がありません。",
  "This Takeout is in HTML. Export it again, and choose JSON for My Activity.":
    "この Takeout は HTML 形式です。「マイ アクティビティ」の形式を JSON にして、エクスポートし直してください。",
  "This Takeout has no Gemini chats. Export My Activity, with Gemini Apps chosen.":
    "この Takeout には Gemini の会話がありません。「マイ アクティビティ」で「Gemini アプリ」を選んでエクスポートしてください。",
  "This file only lists download links. Download the conversations, memories and projects zips, and import those.":
    "このファイルはダウンロード用リンクの一覧です。conversations、memories、projects の zip をダウンロードし、それらを取り込んでください。",
  "This is not a history that omoide can read.": "omoide が読み取れる履歴ではありません。",
  "This is not a text file in UTF-8. Save it as UTF-8, and try again.":
    "UTF-8 のテキストファイルではありません。UTF-8 で保存し直してください。",
  "This file's JSON is damaged or cut short.": "このファイルの JSON は壊れているか、途中で切れています。",
  "This zip is damaged. Download it again.": "この zip は壊れています。ダウンロードし直してください。",
  "A record in this file lacks its speaker, its text or its time.":
    "発言者、本文、日時のいずれかが欠けた記録があります。",
  "The messages in this file have no dates.": "このファイルのメッセージには日付がありません。",
  "The dates in this file could be day first or month first.":
    "このファイルの日付は、日と月の順序を判別できません。",
  "There is nothing to import in this file.": "このファイルには取り込むものがありません。",
  "This file is too large to import.": "このファイルは大きすぎて取り込めません。",
  "This export is cut short. Export it again.":
    "このエクスポートは途中で切れています。エクスポートし直してください。",
  "This export comes from a newer omoide. Update this one first.":
    "新しい版の omoide で作られたエクスポートです。先にこちらを更新してください。",
  "The file did not arrive whole. Choose it again.":
    "ファイルが途中までしか届きませんでした。もう一度選んでください。",
  "The import was interrupted. Choose the file again, and what is missing is added.":
    "インポートが中断されました。もう一度ファイルを選ぶと、残りが追加されます。",
  "The file is empty.": "ファイルが空です。",
  "A file can have 25 MB.": "ファイルは 25 MB までです。",
  "A PDF can have 500 pages.": "PDF は 500 ページまでです。",
  "A message can have 10 files.": "1 つのメッセージに添付できるのは 10 個までです。",
  "The file unpacks to more than omoide will read.": "展開すると大きすぎて読み込めません。",
  "The file is damaged, or was cut short.": "ファイルが壊れているか、途中で切れています。",
  "The file is locked with a password. Save a copy without one.":
    "パスワードで保護されています。保護のないコピーを保存してください。",
  "omoide reads JPEG, PNG, WebP, GIF, PDF and text.": "読めるのは JPEG、PNG、WebP、GIF、PDF、テキストです。",
  "A file has expired, or an erase has removed it. Attach it again.":
    "添付の期限が切れたか、消去により削除されました。もう一度添付してください。",
  "You stopped it.": "停止しました。",
  "An erase stopped the import. Choose the file again.":
    "消去が行われたため、インポートを中止しました。もう一度ファイルを選んでください。",
  "The server cannot be reached. Check your connection, and try again.":
    "サーバーにつながりません。接続を確認して、もう一度お試しください。",
  "{0} is not in a form that omoide can use.": "{0}の形式が正しくありません。",
  "That is too much to take at once.": "一度に扱える量を超えています。",
  "You are signed out. Sign in again, and then try again.":
    "サインアウトされています。サインインし直してから、もう一度お試しください。",
  "Someone else has signed in to this browser.": "このブラウザで、別のユーザーがサインインしました。",
  "This omoide keeps a record of every exchange, so it has no private chat.":
    "この omoide はすべてのやり取りを記録する設定のため、プライベートチャットは使えません。",
  "That is not allowed on this omoide.": "この omoide では許可されていない操作です。",
  "It is no longer there. It may have been hidden or erased.":
    "見つかりません。隠されたか、消去された可能性があります。",
  "Something changed meanwhile. Look again, and then try again.":
    "途中で内容が変わりました。確認してから、もう一度お試しください。",
  "You have reached today's limit of model calls.": "今日のモデル呼び出しの上限に達しました。",
  "This omoide is not set up correctly. Tell whoever runs it.":
    "この omoide の設定に誤りがあります。管理者に伝えてください。",
  "The memory cannot be reached right now. Try again in a moment.":
    "今は記憶を読み書きできません。少し待ってからお試しください。",
  "The memory is being put in order. Try again in a few minutes.":
    "記憶を整理しています。数分後にもう一度お試しください。",
  "The model's provider refused omoide's key or its choice of model, or the credit has run out. Tell whoever runs this omoide.":
    "モデルの提供元にキーかモデル名を拒否されたか、残高が不足しています。この omoide の管理者に伝えてください。",
  "The model is busy or down. Try again in a moment.":
    "モデルが混み合っているか、停止しています。少し待ってからお試しください。",
  "The model took too long.": "モデルの応答に時間がかかりすぎました。",
  "The model gave no usable answer.": "モデルから使える回答が返りませんでした。",
  "The model declined to answer this.": "モデルが回答を断りました。",
  "This is too long for the model. Shorten it, or start a new chat.":
    "モデルが扱える長さを超えています。短くするか、新しいチャットを始めてください。",
  "GitHub is not answering. omoide keeps trying.": "GitHub が応答しません。自動で再試行します。",
  "GitHub refused the token. It may have been revoked, or it may not be allowed to write gists.":
    "GitHub にトークンを拒否されました。無効になったか、Gist への書き込みが許可されていません。",
  "The gist has been deleted. Replace it with a new one.": "Gist が削除されています。作り直してください。",
  "The gist has been made public, so omoide has stopped writing to it. Replace it with a secret one.":
    "Gist が公開されたため、書き込みを止めました。シークレット Gist に作り直してください。",
  "The server is busy or down. Try again in a moment.":
    "サーバーが混み合っているか、停止しています。少し待ってからお試しください。",
  "Something went wrong. Try again, and tell whoever runs this omoide if it goes on.":
    "うまくいきませんでした。もう一度試し、直らなければこの omoide の管理者に伝えてください。",
  "This fact was changed elsewhere, so yours was not saved. Save again to change it as it now is.":
    "この事実は別の場所で変更されたため、保存しませんでした。もう一度保存すると、今の内容を変更します。",
  "This line was drawn from a message with a secret fact. Clear that fact's mark first.":
    "この行は、秘密の事実を含む発言から作られました。先にその事実の秘密を解除してください。",
  "This conversation has later messages, so nothing was replaced.":
    "この会話には続きがあるため、何も置き換えませんでした。",
  "Those words are not in this message.": "その言葉はこのメッセージにありません。",
};
