"""The whole home in one file, encrypted with AES-256-GCM under a key from scrypt."""

import os
import zipfile
from io import BytesIO
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from gatekeeper.errors import InputError
from gatekeeper.system.files import replace_file, write_new
from gatekeeper.trust.home import Home
from gatekeeper.trust.ledger.chain import Ledger
from gatekeeper.trust.storage import require_known_format

FORMAT = 1
TITLE = b"Gatekeeper backup, format "
SALT, NONCE, TAG = 16, 12, 16  # bytes
SHORTEST_PASSPHRASE = 8


def back_up(home: Home, path: Path, passphrase: str) -> None:
    if len(passphrase) < SHORTEST_PASSPHRASE:
        raise InputError(f"A backup's passphrase needs at least {SHORTEST_PASSPHRASE} characters.")
    if not home.settings_file.exists():
        raise InputError(f"{home.folder}: holds no key or ledger yet, so there is nothing to keep.")
    packed = BytesIO()
    with home.locked(), zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        Ledger.open(home)  # a backup of a damaged ledger would be false comfort
        for file in home.files():
            archive.writestr(file.name, file.read_bytes())
    title, salt, nonce = TITLE + b"%d" % FORMAT, os.urandom(SALT), os.urandom(NONCE)
    encryptor = _cipher(passphrase, salt, nonce).encryptor()
    encryptor.authenticate_additional_data(title)
    encrypted = encryptor.update(packed.getvalue()) + encryptor.finalize()
    write_new(path, b"".join([title, b"\n", salt, nonce, encrypted, encryptor.tag]), private=True)


def restore(home: Home, path: Path, passphrase: str) -> None:
    """It overwrites nothing, and one that was interrupted can be run again."""
    with zipfile.ZipFile(BytesIO(_decrypted(path, passphrase))) as archive:
        files = {home.folder / Path(name).name: archive.read(name) for name in archive.namelist()}
    with home.locked():
        if any(file.read_bytes() != files.get(file) for file in home.files()):
            raise InputError(
                f"{home.folder}: is in use, and is never overwritten. Point GATEKEEPER_HOME at a "
                "new folder, and restore there."
            )
        for file, content in files.items():
            replace_file(file, content)
    Ledger.open(home)


def _decrypted(path: Path, passphrase: str) -> bytes:
    title, _, body = path.read_bytes().partition(b"\n")
    version = title.removeprefix(TITLE)
    if not (title.startswith(TITLE) and version.isdigit()):
        raise InputError(f"{path}: is no backup of Gatekeeper's.")
    require_known_format(int(version), FORMAT, path)
    salt, nonce, encrypted = body[:SALT], body[SALT : SALT + NONCE], body[SALT + NONCE : -TAG]
    try:
        decryptor = _cipher(passphrase, salt, nonce).decryptor()
        decryptor.authenticate_additional_data(title)
        return decryptor.update(encrypted) + decryptor.finalize_with_tag(body[-TAG:])
    except (InvalidTag, ValueError):
        raise InputError(f"{path}: the passphrase is wrong, or the backup is damaged.") from None


def _cipher(passphrase: str, salt: bytes, nonce: bytes) -> Cipher[modes.GCM]:
    """Not the library's AESGCM class, which stops at 2 GiB."""
    key = Scrypt(salt, length=32, n=2**17, r=8, p=1).derive(passphrase.encode())
    return Cipher(algorithms.AES(key), modes.GCM(nonce))
