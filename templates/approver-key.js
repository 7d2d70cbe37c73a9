// An approver's key: ECDSA P-256, kept in a file under a passphrase. WebCrypto does all of it.
const CURVE = { name: "ECDSA", namedCurve: "P-256" };
const KEY_KIND = "approver's key";
const ITERATIONS = 600000; // OWASP's figure for PBKDF2 with SHA-256

class Refusal extends Error {} // its message is for the approver

const utf8 = (text) => new TextEncoder().encode(text);
const toBase64 = (bytes) => btoa(String.fromCharCode(...new Uint8Array(bytes)));
const fromBase64 = (text) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
const toHex = (bytes) => Array.from(new Uint8Array(bytes), (byte) => byte.toString(16).padStart(2, "0")).join("");
const random = (length) => toBase64(crypto.getRandomValues(new Uint8Array(length)));

async function wrappingKey(passphrase, file) {
  // Keyboards differ in how they compose an accented letter.
  const secret = await crypto.subtle.importKey("raw", utf8(passphrase.normalize()), "PBKDF2", false, ["deriveKey"]);
  const stretching = { name: "PBKDF2", hash: "SHA-256", salt: fromBase64(file.salt), iterations: file.iterations };
  return crypto.subtle.deriveKey(stretching, secret, { name: "AES-GCM", length: 256 }, false, ["wrapKey", "unwrapKey"]);
}

// The name and the public key are authenticated too, so that neither can be swapped in the file.
const cipher = (file) => ({ name: "AES-GCM", iv: fromBase64(file.iv), additionalData: utf8(`${file.key} ${file.name}`) });

async function signerOf(file, privateKey) {
  const fingerprint = toHex(await crypto.subtle.digest("SHA-256", fromBase64(file.key)));
  return { name: file.name, key: file.key, fingerprint, privateKey };
}

async function makeKey(name, passphrase) {
  const pair = await crypto.subtle.generateKey(CURVE, true, ["sign"]);
  const key = toBase64(await crypto.subtle.exportKey("spki", pair.publicKey));
  const file = { format: 1, kind: KEY_KIND, name, key, iterations: ITERATIONS, salt: random(16), iv: random(12) };
  const wrapping = await wrappingKey(passphrase, file);
  file.encrypted = toBase64(await crypto.subtle.wrapKey("pkcs8", pair.privateKey, wrapping, cipher(file)));
  return { file, signer: await signerOf(file, pair.privateKey) };
}

async function unlockKey(upload, passphrase) {
  const file = await upload.slice(0, 65536).text().then(JSON.parse).catch(() => null);
  if (file?.kind !== KEY_KIND) throw new Refusal("That is not a key file. Its name starts with “gatekeeper-key”.");
  if (file.format !== 1) throw new Refusal("That key was made by a later Gatekeeper. Ask for a page from a newer one.");
  try {
    const wrapping = await wrappingKey(passphrase, file), wrapped = fromBase64(file.encrypted);
    return await signerOf(file, await crypto.subtle.unwrapKey("pkcs8", wrapped, wrapping, cipher(file), CURVE, false, ["sign"]));
  } catch {
    throw new Refusal("The passphrase is wrong, or the key file is damaged. If either is lost, choose “This is my first time”.");
  }
}

// What is signed is the DSSE encoding of the content, as JSON with sorted keys.
async function signDecision(signer, fields) {
  const content = { ...fields, signed: new Date().toISOString().slice(0, 19) + "Z", name: signer.name, key: signer.key };
  const type = "gatekeeper/decision", text = JSON.stringify(content, Object.keys(content).sort());
  const message = utf8(`DSSEv1 ${type.length} ${type} ${utf8(text).length} ${text}`);
  const signature = await crypto.subtle.sign({ name: "ECDSA", hash: "SHA-256" }, signer.privateKey, message);
  return { format: 1, kind: "decision", content, signature: toHex(signature) };
}
