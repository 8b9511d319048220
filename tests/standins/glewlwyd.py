"""A real OpenID Connect provider on loopback: Debian's build of Glewlwyd."""

import shutil
import sqlite3
import subprocess
from contextlib import closing, suppress
from pathlib import Path

import httpx2
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from standins.deployment import until
from standins.postgres import free_port

SCHEMA = Path("/usr/share/dbconfig-common/data/glewlwyd/install/sqlite3")
CLIENT, SECRET, PASSWORD = "citewell", "the-clients-own-secret", "a long password"
CONFIG = """
port={port}
bind_address="127.0.0.1"
external_url="{url}"
login_url="login.html"
api_prefix="api"
log_mode="file"
log_level="INFO"
log_file="{folder}/log"
cookie_secure=0
static_files_path="{folder}/pages"
static_files_mime_types=(
    {{ extension=".html"; mime_type="text/html"; }},
    {{ extension=".css"; mime_type="text/css"; }},
    {{ extension=".json"; mime_type="application/json"; }}
)
session_key="provider-session"
admin_scope="g_admin"
profile_scope="g_profile"
user_module_path="/usr/lib/glewlwyd/user"
client_module_path="/usr/lib/glewlwyd/client"
user_auth_scheme_module_path="/usr/lib/glewlwyd/scheme"
plugin_module_path="/usr/lib/glewlwyd/plugin"
database={{ type="sqlite3"; path="{folder}/glewlwyd.db"; }};
"""


def program():
    return SCHEMA.exists() and shutil.which("glewlwyd")


class Glewlwyd:
    """It insists on PKCE, and knows one client, whose server is at `site`."""

    def __init__(self, folder, site):
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.issuer = f"{self.url}/api/oidc"
        self._folder, self._site = folder, site
        (folder / "config").write_text(CONFIG.format(port=port, url=self.url, folder=folder))

    def __enter__(self):
        with closing(sqlite3.connect(self._folder / "glewlwyd.db")) as database:
            database.execute("PRAGMA synchronous = OFF")
            database.executescript(SCHEMA.read_text())
            database.executescript(_SETUP)
        pages, unused = self._folder / "pages", shutil.ignore_patterns("config.json", "*.map")
        shutil.copytree("/usr/share/glewlwyd/webapp", pages, ignore=unused)
        shutil.copy("/usr/share/glewlwyd/templates/config.json", pages)
        self._process = subprocess.Popen([program(), "-c", self._folder / "config"])
        try:
            self._admin = until(self._administrator, 30)
            self._add("mod/plugin", module="oidc", name="oidc", parameters=self._parameters())
            self._add(
                "client",
                client_id=CLIENT,
                confidential=True,
                client_secret=SECRET,
                redirect_uri=[f"{self._site}/auth/callback"],
                authorization_type=["code"],
                token_endpoint_auth_method=["client_secret_basic"],
            )
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error):
        self._process.kill()
        self._process.wait()

    def add_user(self, name, email, verified=True, groups=()):
        more = {"verified": "yes" if verified else "no", "groups": list(groups)}
        self._add("user", username=name, password=PASSWORD, email=email, scope=["openid"], **more)

    def login(self, name):
        """A client that has signed in at the provider and agreed, as its login page would."""
        client = self._login(name, PASSWORD)
        client.put(f"/api/auth/grant/{CLIENT}", json={"scope": "openid"}).raise_for_status()
        return client

    def _administrator(self):
        assert self._process.poll() is None, (self._folder / "log").read_text()
        with suppress(httpx2.ConnectError):
            return self._login("admin", "password")  # those of a new database

    def _login(self, name, password):
        client = httpx2.Client(base_url=self.url, trust_env=False, timeout=60)
        client.post("/api/auth/", json={"username": name, "password": password}).raise_for_status()
        return client

    def _add(self, kind, **fields):
        reply = self._admin.post(f"/api/{kind}/", json={"enabled": True, **fields})
        assert reply.status_code == 200, reply.text

    def _parameters(self):
        key, pem = rsa.generate_private_key(65537, 2048), serialization.Encoding.PEM
        private = (serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        public = key.public_key().public_bytes(pem, serialization.PublicFormat.SubjectPublicKeyInfo)
        verified = {"type": "boolean", "boolean-value-true": "yes", "boolean-value-false": "no"}
        return {
            "iss": self.issuer,
            "jwt-type": "rsa",
            "jwt-key-size": "256",
            "key": key.private_bytes(pem, *private).decode(),
            "cert": public.decode(),
            "jwks-show": True,
            "access-token-duration": 3600,
            "auth-type-code-enabled": True,
            "pkce-allowed": True,
            "pkce-required": True,
            "allowed-scope": ["openid"],
            "subject-type": "public",
            "email-claim": "mandatory",
            "claims": [
                {"name": "email_verified", "user-property": "verified", "mandatory": True}
                | verified,
                {"name": "groups", "user-property": "groups", "mandatory": True, "type": "string"},
            ],
        }


# Users get two more properties, and their passwords are quick to hash.
_SETUP = """
UPDATE g_user_module_instance SET gumi_parameters = json_set(
    gumi_parameters,
    '$.pbkdf2-iterations', 1000,
    '$.data-format.verified', json('{"multiple": false, "read": true, "write": true}'),
    '$.data-format.groups', json('{"multiple": true, "read": true, "write": true}')
);
"""
