"""One tiny project a language: `library` defines `fetch_user(id)`, and `caller` calls it from `show_page`."""

from typing import NamedTuple


class Project(NamedTuple):
    library: str
    definition: str
    caller: str
    call: str
    parameter: str
    more_parameters: str
    manifests: tuple[tuple[str, str], ...] = ()

    @property
    def files(self):
        return {self.library: self.definition, self.caller: self.call, **dict(self.manifests)}

    @property
    def call_site(self):
        lines = enumerate(self.call.split("\n"), 1)
        return next(f"{self.caller}:{number}" for number, line in lines if "fetch_user(7)" in line)

    def edited(self, old, new):
        assert old in self.definition
        return {self.library: self.definition.replace(old, new)}


_SCRIPT = (
    "import { fetch_user } from '../store';\nexport function show_page() {\n  return fetch_user(7);\n}\n"
)
_TYPED = "export function fetch_user(id: number) {\n  return id + 1;\n}\n"
_C = "int fetch_user(int id) {\n  return id + 1;\n}\n"
_C_CALL = "int show_page(void) {\n  return fetch_user(7);\n}\n"

PROJECTS = {
    "python": Project(
        "app/store.py",
        "def fetch_user(id):\n    return id + 1\n",
        "web/page.py",
        "from app.store import fetch_user\n\ndef show_page():\n    return fetch_user(7)\n",
        "(id)",
        "(id, tenant)",
    ),
    "javascript": Project(
        "store.js", _TYPED.replace(": number", ""), "web/page.js", _SCRIPT, "(id)", "(id, tenant)"
    ),
    "typescript": Project("store.ts", _TYPED, "web/page.ts", _SCRIPT, "number", "number, tenant: string"),
    "tsx": Project("store.tsx", _TYPED, "web/page.tsx", _SCRIPT, "number", "number, tenant: string"),
    "go": Project(
        "store/store.go",
        "package store\n\nfunc fetch_user(id int) int {\n\treturn id + 1\n}\n",
        "web/page.go",
        'package web\n\nimport "shop.test/m/store"\n\n'
        "func show_page() int {\n\treturn store.fetch_user(7)\n}\n",
        "id int",
        "id, tenant int",
        (("go.mod", "module shop.test/m\n"),),
    ),
    "rust": Project(
        "src/store.rs",
        "pub fn fetch_user(id: u32) -> u32 {\n    id + 1\n}\n",
        "src/page.rs",
        "use crate::store::{self, fetch_user};\n\nfn show_page() -> u32 {\n    fetch_user(7)\n}\n",
        "id: u32",
        "id: u32, tenant: u32",
        (("src/lib.rs", "mod page;\nmod store;\n"),),
    ),
    "java": Project(
        "src/shop/db/Store.java",
        "package shop.db;\npublic class Store {\n"
        "  static int fetch_user(int id) {\n    return id + 1;\n  }\n}\n",
        "src/shop/web/Page.java",
        "package shop.web;\nimport shop.db.Store;\nclass Page {\n  int show_page() {\n"
        "    return Store.fetch_user(7);\n  }\n}\n",
        "int id",
        "int id, int tenant",
    ),
    "kotlin": Project(
        "src/shop/db/Store.kt",
        "package shop.db\n\nfun fetch_user(id: Int): Int {\n    return id + 1\n}\n",
        "src/shop/web/Page.kt",
        "package shop.web\n\nimport shop.db.fetch_user\n\n"
        "fun show_page(): Int {\n    return fetch_user(7)\n}\n",
        "id: Int",
        "id: Int, tenant: Int",
    ),
    "c": Project("store.c", _C, "web/page.c", _C_CALL, "int id", "int id, int tenant"),
    "cpp": Project("store.cpp", _C, "web/page.cpp", _C_CALL, "int id", "int id, int tenant"),
    "csharp": Project(
        "Store.cs",
        "class Store {\n  public static int fetch_user(int id) {\n    return id + 1;\n  }\n}\n",
        "Web/Page.cs",
        "class Page {\n  int show_page() {\n    return Store.fetch_user(7);\n  }\n}\n",
        "int id",
        "int id, int tenant",
    ),
    "ruby": Project(
        "lib/store.rb",
        "def fetch_user(id)\n  id + 1\nend\n",
        "web/page.rb",
        "require 'store'\n\ndef show_page\n  fetch_user(7)\nend\n",
        "(id)",
        "(id, tenant)",
    ),
    "php": Project(
        "src/Db/Store.php",
        "<?php\nnamespace Shop\\Db;\nclass Store {\n  static function fetch_user($id) {\n"
        "    return $id + 1;\n  }\n}\n",
        "src/Web/Page.php",
        "<?php\nnamespace Shop\\Web;\nuse Shop\\Db\\Store;\nfunction show_page() {\n"
        "  return Store::fetch_user(7);\n}\n",
        "($id)",
        "($id, $tenant)",
    ),
}
