import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import DEADLINE, run
from thinktui.core.model import masking
from thinktui.core.model.masking import mask
from thinktui.sharing.export import FORMATS

# Put together here, so that no scanner mistakes this file for a leak.
KEYS = [
    "sk-" + "ant-api03-" + "Ab1" * 12,
    "sk_" + "live_" + "a1" * 12,
    "ghp" + "_" + "a1" * 18,
    "glpat" + "-" + "a1" * 10,
    "AKIA" + "A1" * 8,
    "AIza" + "b2" * 18,
    "xoxb" + "-12-" + "a" * 20,
    "hf" + "_" + "a1" * 17,
    "pypi-" + "AgE" + "a1" * 17,
    "eyJ" + "a" * 12 + ".eyJ" + "b" * 12 + ".c",
]
AWS_SECRET = "wJalr/K7MDENG+" + "bPxRfiCY" * 3 + "zz"


@pytest.mark.parametrize("key", KEYS)
def test_a_key_is_known_by_its_format(key):
    assert mask(f"密钥{key} 了") == "密钥[masked] 了"


@pytest.mark.parametrize(
    "marked",
    [
        "Bearer «a1a1a1a1a1a1a1a1a1a1»",
        "Authorization: Basic «dXNlcjpwYXNz»",
        "postgres://app:«hunter2»@db/shop",
        "curl -s -u admin:«hunter2» localhost",
        "-----BEGIN RSA PRIVATE" + " KEY-----\n«" + "Ab1+" * 16 + "»\n«abc=»\n-----END RSA PRIVATE KEY----- ok",
        "compose.yml:12:      POSTGRES_PASSWORD: «correcthorsebattery»",
        "+    password: «correcthorsebattery»  # the default",
        "    12\t  password: «correcthorsebattery»",
        "DB_PASSWORD='«$ecret1»' DB_PASS='«{ecret1»' PASSWORD=«-ecret1»",
        "db.password=«se&cr;et1»\nuser=app",
        "postgres://app:«p@ss/word»@db/shop",
        "curl \\\n  -u admin:«hunter2» localhost",
        "curl -su admin:«hunter2» localhost; curl -u «a1b2c3d4e5»: localhost",
        "Authorization: «a1b2c3d4e5f6»",
        "Authorization: ApiKey «a1b2c3d4e5f6»",
        "Authorization: Bearer «12|a1b2c3d4e5f6a1b2c3d4»",
        "app.config['SECRET_KEY'] = '«swordfish»'",
        "const apiKey: string = '«swordfish»'",
        'secret = b"«swordfish»"',
        "define('DB_PASSWORD', '«swordfish»');",
        "APP_KEY=«base64:a1B2c3D4e5F6a1B2c3D4» ENCRYPTION_KEY=«swordfish» DB_PASSWORD_PROD=«swordfish»",
        "SENTRY_DSN=https://«" + "a1" * 16 + "»@o1.ingest.example/2",
        "mysql -u app -p«swordfish» shop && docker login -u app -p «swordfish» hub",
        "- name: DB_PASSWORD\n  value: «swordfish»\n- name: PORT\n  value: 80",
        "ALTER USER app WITH PASSWORD '«swordfish»';",
        "client-key-data: «" + "Ab1" * 20 + "»",
        "curl -H 'Cookie: theme=dark; sid=«a1B2c3D4e5F6a1B2c3D4»' localhost",
        "https://hooks.slack.com/services/«T0/B0/a1B2c3D4e5F6a1B2c3D4»",
        "TOKEN='«a1b2c3d4e5» && rm -rf build",
        "DB_PASSWORD=«hunter2hunter2»",
        "Set DB_PASSWORD=«hunter2hunter2», then retry.",
        "Set `DB_PASSWORD=«swordfish»` first",
        "PGPASSWORD=«mysecretpassword» psql -h db",
        "DB_PASS=«p@ss(w0rd&»\nMYSQL_PWD=«пароль»\r\nUSER=app",
        'export API_KEY="«two words»"; run',
        "export GITHUB_TOKEN='«abcdefgh»'",
        "SECRET_KEY_BASE=«0f0f0f0f»",
        "host=db password=«swordfish» user=app",
        "Server=db;Pwd=«hunter2»;Database=shop",
        "/login?access_token=«a1b2c3d4e5»&page=2",
        '{"password": "«a\\"b»", "user": "app"}',
        '{\\"clientSecret\\":\\"«hunter2»\\",\\"user\\":\\"app\\"}',
        "{'api_key': '«abcdef»'}",
        '{"password": "«cut short»',
        'password = "«swordfish»"',
        'password: str = "«swordfish»"',
        "'password' => '«swordfish»',",
        'secret := "«swordfish»"',
        "db:\n  password: «swordfish»\n  user: app",
        "  - POSTGRES_PASSWORD: «example»",
        "The admin's password: «hunter2». Try it.",
        "[default]\naws_secret_access_key = «" + AWS_SECRET + "»",
        "X-Api-Key: «a1b2c3d4»",
        "mysql --password «swordfish» shop",
        "login --db-password=«swordfish» --token '«a1b2c3d4e5»' -v",
        '["login", "--password", "«swordfish»"]',
        "<password>«swordfish»</password>",
        'token = login(password="«swordfish»")',
        "const apiKey = `«swordfish»`;",
        "const apiKey =\n  '«swordfish»';",
        'SECRET_KEY = (\n    "«swordfish»"\n)',
        "const key = process.env.API_KEY || '«swordfish»'",
        "const key = process.env['API_KEY'] ?? \"«swordfish»\"",
        'getenv("SECRET_KEY", "«swordfish»")',
        "env('DB_PASSWORD', default='«swordfish»')",
        'os.getenv("SECRET_KEY") or "«swordfish»"',
        'var apiKey string = "«swordfish»"',
        'const API_KEY: &\'static str = r"«swordfish»";',
        'api_key: Optional[str] = "«swordfish»"',
        'char password[] = "«swordfish»";',
        'password <- "«swordfish»"',
        'builder.setPassword("«swordfish»")',
        '#define API_KEY "«swordfish»"',
        "ENV API_KEY «swordfish»\nRUN make",
        "API_KEY ?= «Zq8vN3kLp0Xw7RtY4m»",
        "image: ${DB_PASSWORD:-«swordfish»}",
        '{"user": "app", "pass": "«hunter22»"}',
        'password = SecretStr("«Zq8vN3kLp0Xw7RtY4m»")',
        'const stripeKey = "«Zq8vN3kLp0Xw7RtY4m»"',
        "**Token:** «Zq8vN3kLp0Xw7RtY4m»",
        "TOKEN=«" + "a1" * 2000 + "» next",
    ],
    ids=lambda marked: marked[:40],
)
def test_a_secret_is_known_by_what_comes_before_it(marked):
    pieces = marked.replace("»", "«").split("«")
    masked = "[masked]".join(pieces[::2])
    assert (mask("".join(pieces)), mask(masked)) == (masked, masked)


@pytest.mark.parametrize(
    "text",
    [
        "the task-runner-configuration-file",
        "http://localhost:8080/a@b",
        "Bearer authentication-scheme",
        "token = next(tokens)",
        "token = tokens[0]",
        "token = base64.b64encode(raw)",
        "self.password = password\n",
        "connect(password=password, token=self.token, secret=None)",
        "connect(password=given)",
        "password = os.environ['DB_PASSWORD']",
        "def login(password: str, token: Token | None = None):",
        "class Login:\n    password: str\n    secret: SecretStr\n",
        "if password == 'x' or token != expected2:",
        'token = "("',
        '{"token": "the", "max_tokens": 4096, "password": "", "secret": null}',
        "The password: it is never checked. The secret: nobody reads it.",
        "Unexpected token: identifier\n",
        "Unexpected token: 12",
        "Pass the --password flag, or use --password-stdin.",
        "mysql --password --host db",
        'DB_PASSWORD=$SECRET API_KEY="${KEY}" TOKEN=<yours> PASSWORD=***',
        "password: ${{ secrets.DB }}",
        "PWD=/home/app OLDPWD=/tmp first_pass=quick bypass=1 PASS: test_one",
        "DB_PASSWORD=\nUSER=app",
        "password:\n  required: true",
        "std::token::Kind2",
        "docker run -u 1000:1000 app",
        'input("Password: ") + name + "x"',
        'echo "Enter your password: " && rm -rf build && echo "done"',
        ': "${API_KEY:?missing}"',
        "CACHE_KEY = 'user_list'; PASSWORD_FILE=/run/db; TOKEN_URL=https://a.example/2",
        "echo '-----BEGIN PRIVATE KEY-----'; rm -rf build",
        "TOKEN=`whoami` && API_KEY=`cat key`",
        '{"pass": "yes", "key": "user_2_profile", "publicKey": "Zq8vN3kLp0Xw7RtY4m"}',
        '{"key": "123e4567-e89b-12d3-a456-426614174000"}',
        'require("password", "username")',
        'login(password=given, request="a1b2c3d4e5f6a7b8")',
        "if password:\n    'a docstring'",
        'token = os.getenv("TOKEN") or "missing token"',
        "set the password first",
        "| `WEBHOOK_SECRET` | `src/github/app.ts:42` |",
        "create({ token: `approval:${order}` })",
        "It uses `API_KEY`) or `Provider`",
        'key: PKCS12PrivateKeyTypes | None, TOKEN_KEY = Oid("1.2.840.10045.2.1")',
        "mkdir -p build && mysql -p shop",
    ],
)
def test_prose_and_code_stay(text):
    assert mask(text) == text


@given(st.lists(st.sampled_from(["token", "PASSWORD", "--", "=", ": ", " ", '"', "'", "\\", "\n", "a1", "İ", "("])))
def test_masking_only_takes_text_out(pieces):
    text, position = "".join(pieces), 0
    for kept in mask(text).split("[masked]"):
        position = text.index(kept, position) + len(kept)


@pytest.mark.parametrize("form", FORMATS)
def test_exports_are_masked_unless_raw(agent, form):
    key = KEYS[4]
    plan = [{"tool_name": "x", "suggested_inputs": {"k": key}}]
    agent.step(1, f"use {key} and DB_PASSWORD=hunter2hunter2", branch_id=key, recommended_tools=plan)
    masked, raw = (run("export", "job", "--format", form, *flags) for flags in ([], ["--raw"]))
    assert [(secret in masked, secret in raw) for secret in (key, "hunter2")] == [(False, True)] * 2


def test_a_secret_under_its_key_is_masked(agent):
    def inputs(aws, password, pin):
        nested = {"env": {"DB_PASSWORD": [password]}, "argv": ["login", "--password", password, "app"]}
        return {"aws_secret_access_key": aws, "password": pin, "max_tokens": 9, "token": "the", "secret": True} | nested

    plan = [{"tool_name": "x", "suggested_inputs": inputs(AWS_SECRET, "swordfish", 123456)}]
    agent.step(recommended_tools=plan)
    [record] = json.loads(run("export", "job", "--format", "json"))["records"]
    assert record["recommended_tools"][0]["suggested_inputs"] == inputs(*["[masked]"] * 3)
    assert not any("K7MDENG" in run("export", "job", "--format", form) for form in FORMATS)


def alone(code):
    """Runs code beside the module, loaded by itself in a new interpreter."""
    load = f"import re, sys; before = set(sys.modules); exec(open({masking.__file__!r}, encoding='utf-8').read())"
    command = [sys.executable, "-S", "-c", f"{load}\n{code}"]
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=DEADLINE).stdout.strip()


def test_a_text_with_no_cue_costs_no_import_and_no_pattern():
    assert alone("added = set(sys.modules) - before; re = None; print(mask('ls -l src'), added)") == "ls -l src set()"


def test_repetitive_text_does_not_hang():
    units = ["token=$", 'token="$', "secret", "-eyJaaaaaaaa", "sk-", "://a:", "PRIVATE KEY ", "token ", "curl -u "]
    units += ["key=", "pass ", "API_KEY || ", ".env:", "+++ .env\n", "a.env=", "TOKEN: a ", "a", "KEY a1"]
    code = "from thinktui.core.model.masking import mask\n"
    code += f"print(all(mask('-----BEGIN @ .env = ' + unit * (50_000 // len(unit))) for unit in {units}))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=DEADLINE).stdout.strip() == b"True"
