"""List the words that stand around a credential, and rate how much a value looks like one.

A list has a language or a few to a line. A `*` lets a word be part of a longer one on that side.
The lists are Python and not TOML because every command redacts, and would have to parse them first.
"""

import re
from enum import IntEnum
from itertools import pairwise


def _words(text: str) -> frozenset[str]:
    return frozenset(filter(None, map(str.strip, text.replace("\n", ",").split(","))))


LABELS = {
    "password": _words("""
        *password, passwords, *passwd, passphrase, passcode, pw, psk, snmp community
        seed phrase, recovery phrase
        *passwort, *kennwort, *wachtwoord, *lösenord*, *passord*, adgangskode*, salasana*
        mot de passe, mdp, contraseña, contrasena, senha, palavra-passe, contrasenya, parola*
        hasło, haslo, heslo, jelszó, jelszav*, lozinka, şifre*, sifre*, kata sandi, mật khẩu
        mat khau, парол*, пасс, κωδικός πρόσβασης, סיסמ*, הסיסמ*, पासवर्ड, รหัสผ่าน
        كلمة المرور, كلمة السر, كلمة مرور, رمز عبور, گذرواژه, پسورد
        密码, 密碼, 口令, パスワード, 비밀번호, 비번, 패스워드
    """),
    # Each of these is also an everyday word.
    "terse": _words("pass, pwd, mk, clave, sandi, 암호"),
    "code": _words("""
        pin, puk, keypad, combination, access code, door code, gate code, safe code, *lock code
        alarm code, entry code, zahlencode, türcode, geheimzahl, pincode, digicode
        code de l'alarme, code de la porte, пин, код домофона, код замка, код двери
        код сейфа, код сигнализации, код от домофона, код от замка, код от двери, код от сейфа
        код от сигнализации, 门禁码, 门锁, 暗証番号
    """),
    "api key": _words("""
        api key, api-key, api_key, *apikey, access key, access_key, secret key, secret_key
        license key, licence key, app key, app_key, master key, master_key, encryption_key
        api token, api_token, auth token, auth_token, auth-token, access token, access_token
        bot token, bot_token, client secret, client_secret, app secret, appsecret, webhook secret
        tok, api-schlüssel, clé api, clé d'api, clave api, clave de api, chave api, chave da api
        chave de api, chiave api, ключ api, api-ключ, api ключ, 密钥, 秘钥, 金鑰, apiキー, api 키
    """),
    "token": _words("""
        token, secret, bearer, authorization, cookie, jeton, токен*, секрет, 令牌, トークン, 토큰
    """),
    "key": _words("key, schlüssel, sleutel, clé, chave, chiave, klucz, ключ*, مفتاح"),
    "credentials": _words("""
        credential, credentials, creds, zugangsdaten, inloggegevens, identifiants, credenciales
        credenciais, credenziali, учётка, учетка, учётные данные, креды, 账号密码, 账密
    """),
    "login": _words("""
        login, log in, logs in, logged in, log-in, logon, sign in, signs in, signed in, sign-in
        account, auth, user, username, ssh, rdp, vnc, ftp, sftp, smb, wifi, wi-fi, wlan, ssid
        anmeldung, benutzer*, zugang, konto, gebruiker*, connexion, identifiant, utilisateur, compte
        acceso, usuario, cuenta, acesso, usuário, conta, accesso, utente, użytkownik, kullanıcı*
        giriş, akun, đăng nhập, tài khoản, логин*, логін, вход, доступ, пользователь, аккаунт
        المستخدم, 账号, 账户, 帳號, 登录, 登入, 用户, ログイン, ユーザー, 계정, 로그인, 아이디
    """),
    "account": _words("root, admin, administrator, superuser, ubuntu, pi, админ, 管理员"),
}

COPULAS = _words("""
    is, 's, was, are, is now, now, is still, ist, lautet, är, er, est, c'est, es, é, è, là, adalah
    jest, je, теперь, это, είναι, هي, هو, היא, คือ, 是, 为, 為, 改为, 改成, は, が, 는, 은
""")
"""They state a value: "the password is …"."""

TOWARDS = _words("to, as, auf, zu, para, на")
"""They may lead to a value, as in "set the password to …", but as often to something else."""

WITH = _words("with, and, +, mit, avec, con, com")

OF = _words("""
    for, of, to, on, at, für, vom, von, zum, zur, des, der, van, voor, till, til, du, de, pour, del
    para, do, da, di, della, per, k, cho, của, untuk, от, к, для, на, до
""")
"""They begin to say whose it is: "the password for the router"."""

SYSTEMS = _words("wifi, wi-fi, admin, root, ssh, sudo, db, database, mysql, smtp, vpn, router")
"""What most often has a password, by the name that it has in any language."""

ANOTHER_KIND = {
    "password": _words("1"),  # 1Password
    "terse": _words("""
        first, second, third, last, final, next, one, each, single, boarding, season, day, ski, rail
        bus, gym, mountain, low, high, to, must, should, will, can, may, always, never, not, then
        tests, checks, they, all, palabra, punto
    """),
    "key": _words("""
        ssh, gpg, pgp, signing, primary, foreign, public, sort, cache, partition, idempotency, host
    """),
    "token": _words("design, pad, eos, bos, unk, next, page, last"),
}
"""Before a label, they give it another meaning: "boarding pass"."""

ANOTHER_THING = _words("""
    id, ids, fingerprint, public, commit, sha, md, checksum, job, model, hash, hashes, hashed
    hashing, policy, rule, rules, manager, length, prompt, field, format, via, file, path, dir, url
    uri, name, type, limit, budget, count, usage, ttl, min, max, size, env, var, header, pattern
    regex, re, version, expiry, expires, algorithm, method, port, hint, label, prefix, page, chars
""")
"""After a label, they turn it to something else: "password policy", TOKEN_URL."""

STAND_INS = _words("""
    your, my, example, sample, dummy, fake, placeholder, redacted, removed, hidden, masked, here
    new, old, the, some, user, db, api, auth, access, app, proxy, value, string, str, text, name
    password, passwd, passphrase, pass, pwd, pw, secret, token, key, apikey, todo, tbd, foo, bar
""")
"""A value that is made of nothing else only shows where a credential would go."""

ORDINARY = _words("""
    none, null, nil, true, false, yes, no, bool, bytes, int, any, optional, undefined, default
    unknown, empty, blank, private, wrong, right, correct, long, short, weak, strong, there, same
    different, random, unique, invalid, valid, incorrect, case, set, unset, sent, kept, known, lost
    given, shown, written, forgotten, gone, fine, good, bad, safe, secure, insecure, mandatory
    necessary, temporary, stale, plain, plaintext, clear, simple, below, above, elsewhere, again
    today, first, once, twice, too, also, off, out, only, less, free, auto, self, non, per, one, two
    read, write, reset, change, login, auth, input, hash, email, sso, oauth, otp, sudo, root, admin
    a, an, in, on, to, of, for, and, or, is, are, be, by, it, if, at, as, up, from, with, via, that
    this, ask, see, use, not, never, always, must, should, will, can, has, have, do, you, when
    keychain, keyring, bitwarden, vaultwarden, keepass, keepassxc, lastpass, 1password, vault
    trousseau, coffre, tresor, schlüsselbund, kluis, llavero, gestor, cofre, chaveiro, portachiavi
    cassaforte, sejf, сейф, менеджер
    geheim, leer, falsch, gleich, neu, alt, nie, nicht, kein, keins, keines, siehe, fragen, bekannt
    unbekannt, abgelaufen, nötig, erforderlich, sicher, verlopen, onbekend, niet, nooit, zie
    aucun, vide, faux, voir, demander, jamais, pas, dans, obligatoire, requis, inconnu, identique
    secreta, ninguna, nenhuma, nunca, ver, preguntar, perguntar, obligatoria, obrigatória, igual
    incorrecta, incorreta, correcta, fuerte, forte, débil, fraca, segreta, nessuna, mai, vedi
    нет, не, см, спросить, знает, менять, тот, прежний, старый, новый, пустой, никогда, không
""")
"""What is said of a password, and is not one: how it is, or where it is kept."""

ORDINARY_ENDINGS = tuple(
    _words("""
        ed, ing, ly, ble, ive, less, ous, ful, ic, ert, iert, lich, é, ée, ada, ado, ida, ido, ata
        uta, ente, ый, ится, ется, ить, ать, ён, ен, ан
    """)
)
"""Of participles, adjectives and verbs."""


class Look(IntEnum):
    """The higher it is, the less its label has to say."""

    NONE = 0
    WORD = 1  # teapot
    JOINED = 2  # amber-falcon
    DIGITS = 3  # 50417733
    MIXED = 4  # bananas4, and also ubuntu22
    CHOSEN = 5  # Tundra88, otter2031, blue!fox
    STRONG = 6  # Fjord!Lamp3
    RANDOM = 7


_SHORTEST = 4
_ENOUGH = 120
_REFERENCES = (
    r"[<{%(\[\\-]|\$[{(]|\$[A-Za-z_]+$|\$env:|\w{0,9}\$?\{|.*\{\w*\}|.*%[sd(]",  # to be filled in
    r"\$?[A-Z][A-Z0-9]*(?:_[A-Z0-9*]+)+$",  # the name of a variable
    r".*(?:xxx|XXX|\*\*\*|\.\.\.|…|•)|(?i:your[-_])",  # blanked out
    r"[~.]{1,2}/|/[a-z_.-]+(?:/|$)|[a-z_.-]+(?:/[\w.-]+)+/?$|[A-Z]:\\|.*://|\.\w+$",  # a path
    r"[\w.+-]*@[\w-]+\.[a-z.]+(?::\d+)?$|[a-z][\w.-]*@[\d.]{7,}",  # an address
    r"[a-z0-9_./-]+\.[a-z]{2,8}(?::\d+)?$",  # a host or a file
    r"[a-z_]\w*(?:\.[A-Za-z_]+)+$",  # an attribute
    r"[a-z_]+=(?!=|$)|[a-z_]{1,15}=$|![a-z]+$",  # an argument, or a tag in YAML
    r"v?[\d.:/-]+[.:/-][\d.:/-]+$",  # a date, a time or a version
    r"\d[\d.]*\+?(?:[A-Za-z]{1,3}(?:-[a-z]+)?|-[a-z]+)$",  # an amount
    r"(?i:sha-?\d|id_|(?:utf|base|rfc|iso|pkcs|aes|rsa|ed|argon|oauth|wpa)-?\d+[a-z]{0,2}$)",
)
_REFERENCE = "|".join(_REFERENCES)
_SYMBOL = r"[!#$%&*+^?]|.@"


def look_of(value: str) -> Look:
    value = value[:_ENOUGH]
    if len(value) < _SHORTEST or _is_stand_in(value):
        return Look.NONE
    if _is_random(value):
        return Look.RANDOM
    if re.fullmatch(r"[#*]?\d+[#*]?", value):
        return Look.DIGITS
    if not any(map(str.isalpha, value)) or value.lower() in ORDINARY:
        return Look.NONE
    is_exclaimed = value.endswith("!") and is_ordinary(value.rstrip("!").lower())
    if " " not in value and not is_exclaimed and re.search(rf"\d|{_SYMBOL}", value):
        return _look_of_mixed(value)
    return _look_of_words(words_in(value))


def _is_stand_in(value: str) -> bool:
    """Whether it only says where a credential is, or would go."""
    return bool(re.match(_REFERENCE, value)) or is_placeholder(value)


def is_placeholder(value: str) -> bool:
    """Whether it is a word such as "password" or "my-token"."""
    return bool(re.fullmatch(r"[A-Za-z_ -]+", value)) and STAND_INS.issuperset(words_in(value))


def words_in(text: str) -> list[str]:
    """List its words in lower case, those of snake_case and camelCase among them."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())


def is_ordinary(word: str) -> bool:
    return word in ORDINARY or (len(word) > _SHORTEST and word.endswith(ORDINARY_ENDINGS))


def _look_of_words(words: list[str]) -> Look:
    if len(words) == 1:
        return Look.NONE if is_ordinary(words[0]) else Look.WORD
    # As "case-sensitive", "read-only" and "self-chosen" are.
    is_description = is_ordinary(words[-1]) and (len(words) == 2 or is_ordinary(words[0]))
    if is_description or sum(map(is_ordinary, words)) > len(words) / 2:
        return Look.NONE
    return Look.JOINED


def _look_of_mixed(value: str) -> Look:
    has_digit, has_symbol = bool(re.search(r"\d", value)), bool(re.search(_SYMBOL, value))
    has_cases = value not in (value.lower(), value.upper())
    if len(value) < 7 or re.search(r"\d\.\d|[=/]", value):
        return Look.MIXED
    if has_digit and has_cases and (has_symbol or (len(value) >= 10 and not value.isalnum())):
        return Look.STRONG
    is_uuid = re.fullmatch(r"[\da-f]{8}(?:-[\da-f]{4,12}){4}", value)
    is_numbered = (value.isalnum() or is_uuid) and len(re.findall(r"\d", value)) > 2
    return Look.CHOSEN if has_symbol or has_cases or is_numbered else Look.MIXED


def _is_random(value: str) -> bool:
    """Whether one long run looks random. A model's name is as mixed, but in short pieces."""
    if len(value) < 16 or " " in value:
        return False
    if re.fullmatch(r"(?=.*\d)(?=.*[a-f])[\da-f]+", value):
        return True
    run = max(re.split(r"[\W_]", value), key=len)
    if sum(map(len, re.findall(r"[A-Z]?[a-z]{3,}", run))) > len(run) * 0.75:
        return False
    classes = [0 if c.isdigit() else 1 if c.isupper() else 2 for c in run]
    return len(run) >= 12 and sum(a != b for a, b in pairwise(classes)) >= max(4, len(run) * 0.28)
