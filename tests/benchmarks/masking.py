"""`python -m tests.benchmarks.masking`: how many made-up secrets are caught, in each wrapping that tools give."""

import json
import random
import string
from collections import Counter

from thinktui.clients.payloads import masked_and_cut, terminal_text

CHANCE = random.Random(1)
LETTERS = string.ascii_letters + string.digits
PLACES = (
    "DB_PASSWORD={}",
    "export STRIPE_SECRET_KEY='{}'",
    "  password: {}",
    "POSTGRES_PASSWORD: {}  # local only",
    'api_key = "{}"',
    '"clientSecret": "{}",',
    "config['SECRET_KEY'] = '{}'",
    "const apiToken: string = '{}'",
    "DATABASE_URL=postgres://app:{}@db/shop",
    "curl -su admin:{} localhost",
    "Authorization: Bearer {}",
    "mysql -u app -p{} shop",
    "APP_KEY={}",
    "login --password {}",
    "machine db login app password {}",
)
# These stand for the spellings that nobody thought of. So add no rule to suit one of them.
OTHER_SPELLINGS = (
    'private static final String CLIENT_SECRET = "{}";',
    'val apiKey: String = System.getenv("API_KEY") ?: "{}"',
    'let token = env::var("TOKEN").unwrap_or_else(|_| "{}".into());',
    'static const char *password = "{}";',
    "$db_password = getenv('DB_PASSWORD') ?: '{}';",
    'config :shop, secret_key_base: "{}"',
    "my $passwd = q({});",
    '(def api-key "{}")',
    'Sys.setenv(OPENAI_API_KEY = "{}")',
    '$env:API_TOKEN = "{}"',
    'ConvertTo-SecureString "{}" -AsPlainText',
    'variable "db_password" {{\n  default = "{}"\n}}',
    '<add key="ApiKey" value="{}" />',
    "<key>APIKey</key>\n<string>{}</string>",
    'headers.set("X-Api-Key", "{}")',
    'auth=("admin", "{}")',
    'client = Anthropic(api_key=os.environ.get("KEY", "{}"))',
    "redis-cli -a {} ping",
    "requirepass {}",
    "kubectl create secret generic db --from-literal=password={}",
    "gh secret set DEPLOY_TOKEN --body {}",
    "heroku config:set SESSION_SECRET={}",
    "aws configure set aws_secret_access_key {}",
    "set -x GITHUB_TOKEN {}",
    "//registry.example/:_authToken={}",
    "password: >-\n  {}",
    "| API key | {} |",
    "The staging password is {}.",
    'signingPassword "{}"',
    'jwt.sign(payload, "{}")',
)
PREFIXES = ("sk-proj-", "ghp_", "glpat-", "xoxb-", "hf_", "npm_", "AIza", "sk_live_", "dop_v1_", "hvs.")
WRAPPINGS = {
    "plain": "{}".format,
    "grep": "config/app.yml:12:{}".format,
    "diff": "+{}".format,
    "line numbers": "    12\t{}".format,
    "colour": lambda line: f"\x1b[32m{line[:14]}\x1b[1m{line[14:]}\x1b[0m",
    "JSON": lambda line: json.dumps({"text": f"first\n{line}\nlast"}),
    "YAML": "script: |\n  {}".format,
}


def made_up():
    """Each secret, and the line that holds it."""
    for place in PLACES:
        for _ in range(7):
            for secret in (
                "".join(CHANCE.choices(LETTERS, k=32)),
                "".join(CHANCE.choices(LETTERS + "!#%*+_", k=12)),
                "".join(CHANCE.choices(string.ascii_lowercase, k=18)),
            ):
                yield secret, place.format(secret)
    for prefix in PREFIXES * 5:
        secret = "".join(CHANCE.choices(LETTERS, k=40))
        yield secret, f"using {prefix}{secret} now"


if __name__ == "__main__":
    secrets, missed = list(made_up()), Counter()
    for name, wrap in WRAPPINGS.items():
        misses = [
            line.replace(secret, "…")
            for secret, line in secrets
            if secret[-8:] in masked_and_cut(terminal_text(wrap(line)))
        ]
        missed.update(misses)
        print(f"{name}: {len(secrets) - len(misses)} of {len(secrets)}")
    print("missed:", dict(missed))
    trials = [(place, "".join(CHANCE.choices(LETTERS, k=24))) for place in OTHER_SPELLINGS * 10]
    missed = Counter(place for place, secret in trials if secret in masked_and_cut(place.format(secret)))
    print(f"other spellings: {len(trials) - missed.total()} of {len(trials)}\nmissed:", dict(missed))
