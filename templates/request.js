// The approval page's forms. The unlocked key lives in `signer` alone, and goes with the tab.
const part = (id) => document.getElementById(id);
const request = JSON.parse(part("request").textContent);
let signer;

// One line of well-formed text: a cut through an emoji would leave half a character.
const typed = (id) => new TextDecoder().decode(utf8(part(id).value)).trim().replace(/\s+/g, " ");
const address = (content, type) => URL.createObjectURL(new Blob([content], { type }));

function save(link, words, content) {
  link.download = link.textContent = `${words.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-")}.json`;
  link.href = address(JSON.stringify(content, null, 2) + "\n", "application/json");
  link.click();
}

function reveal(id) {
  part(id).hidden = false;
  part(id).focus({ preventScroll: true });
  part(id).scrollIntoView({ block: "nearest" });
}

function onSubmit(form, act) {
  const fault = form.querySelector(".fault");
  let busy = false; // or a double click would make two keys
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (busy) return;
    busy = true;
    fault.textContent = "";
    try {
      await act();
    } catch (error) {
      fault.textContent = error instanceof Refusal ? error.message : `This browser could not do that (${error.name}). Try another.`;
    }
    busy = false;
  };
}

function useKey(unlocked, isNew) {
  signer = unlocked;
  part("make").reset();
  part("unlock").reset();
  part("signer").textContent = signer.name;
  const short = signer.fingerprint.slice(0, 16).match(/.{4}/g).join(" ");
  for (const place of document.querySelectorAll(".fingerprint")) place.textContent = short;
  part("locked").hidden = part("waiting").hidden = true;
  part("kept").hidden = !isNew;
  part("confirm").hidden = request.trusted.includes(signer.fingerprint);
  part("decision").disabled = false;
  reveal("unlocked");
}

onSubmit(part("make"), async () => {
  const name = typed("name"), passphrase = part("new-passphrase").value;
  if (utf8(name).length > 64) throw new Refusal("That name is too long for a certificate. Give a shorter form of it.");
  if (passphrase !== part("repeated").value) throw new Refusal("The two passphrases differ. Type them again.");
  const made = await makeKey(name, passphrase);
  save(part("save-key"), `gatekeeper key ${name}`, made.file);
  useKey(made.signer, true);
});

onSubmit(part("unlock"), async () => useKey(await unlockKey(part("key-file").files[0], part("passphrase").value), false));

onSubmit(part("decide"), async () => {
  if (!part("signed").hidden) return reveal("signed");
  const decision = part("decide").elements.answer.value, reason = typed("reason");
  if (!reason) throw new Refusal("Give a reason.");
  const other = request.approvals.find((each) => each.key === signer.fingerprint && each.role !== request.role);
  if (other && decision === "Approved") throw new Refusal(`You have approved as ${other.role}, and one person cannot fill two roles.`);
  const file = await signDecision(signer, { dossier: request.dossier, role: request.role, decision, reason });
  part("answer").textContent = decision;
  save(part("save-decision"), `decision ${request.role} ${decision} ${request.dossier.slice(0, 8)}`, file);
  reveal("signed");
});

// What was signed is no longer what the form shows.
part("decide").oninput = () => { part("signed").hidden = true; };

function showRoute() {
  part("make").hidden = part("returning").checked;
  part("unlock").hidden = !part("returning").checked;
}
part("first-time").onchange = part("returning").onchange = showRoute;
part(request.trusted.length ? "returning" : "first-time").checked = true;
showRoute();

// A browser may restore a form on reload, but the next reader starts with a blank one.
part("decide").reset();
part("decision").disabled = true;
part("open-dossier").href = part("save-dossier").href = address(fromBase64(request.pdf), "application/pdf");
part("unable").hidden = Boolean(crypto.subtle);
