"""Random CEL rules over a schema, most of which compile."""

import re
from collections.abc import Iterator
from random import Random

from ..api import Json

# In a form, a type in angle brackets is any expression of it. `<x:type>` is one in which the
# variable of the innermost `<list x>` or `<map x>` is known, and `<any>` is any part of the object.
FORMS = {
    "bool": """
        <string> == <string>; <string> != <string>; <string> < <string>; <int> == <int>
        <int> <= <int>; <strings> == <strings>; <bool> && <bool>; (<bool> || <bool>); !(<bool>)
        (<bool> ? <bool> : <bool>); <string> in <strings>; <int> in [1, 2]; <string> in <map>
        <string>.contains(<string>); <string>.startsWith(<string>); <string>.endsWith(<string>)
        <string>.matches('^[a-z]+(-[a-z]+)*$'); <string>.matches(<string>); matches(<string>, 'a+')
        <list x>.all(x, <x:bool>); <list x>.all(x, <x:bool>); <list x>.exists(x, <x:bool>)
        <list x>.exists_one(x, <x:bool>); <list x>.all(i, x, <x:bool>); <map x>.all(k, x, <x:bool>)
        <map>.all(k, k.contains(<string>)); <map>.exists(k, v, k == <string>); <strings>.isSorted()
        sets.contains(<strings>, <strings>); sets.equivalent(<strings>, <strings>); has(<any>)
        isURL(<string>); url(<string>) == url(<string>); isIP(<string>); ip.isCanonical(<string>)
        ip(<string>) == ip(<string>); cidr(<string>).containsIP(<string>); isQuantity(<string>)
        cidr(<string>).containsCIDR(cidr(<string>)); cidr(<string>).ip().isLoopback()
        quantity(<string>) == quantity(<string>); quantity(<string>) != quantity('1')
        semver(<string>).isLessThan(semver(<string>, true)); format.uri() == format.date()
        format.dns1123Label().validate(<string>).hasValue(); type(<any>) == string; <any> == <any>
        dyn(<any>) == dyn(<any>); dyn(<any>) < dyn(<any>); 1 in dyn(<any>); bytes(<string>) >= b'ab'
        optional.of(<string>).optMap(o, o.contains(<string>)).hasValue(); <any> == null
        optional.of(<int>).optFlatMap(o, optional.of(o)) == optional.of(1)
        timestamp(<string>) + duration('1h') > timestamp(0)
    """,
    "int": """
        7; size(<string>); <strings>.size(); (<int> + <int>); <string>.indexOf(<string>)
        <strings>.lastIndexOf(<string>); <list x>.map(x, <x:int>).sum(); int(<string>)
        <list x>.filter(x, <x:bool>).size(); <list x>.transformMap(i, x, <x:string>).size()
        <map x>.transformMapEntry(k, x, <x:bool>, {k: 1}).size()
        google.protobuf.Int64Value{value: 1}
    """,
    "string": """
        'abc'; ''; 'a longer text, é'; (<string> + <string>); <string>.lowerAscii(); <string>.trim()
        <string>.substring(1); <string>.replace('a', 'bb'); <string>.replace(<string>, <string>)
        <strings>.join(); <strings>.join(<string>); <strings>[0]; <strings>.max(); string(<int>)
        <string>.find('[0-9]+'); strings.quote(<string>); string(bytes(<string>))
        string(dyn(<any>)); '%s'.format([<string>]); (<bool> ? <string> : <string>)
        <strings>[?0].orValue('a'); {'k': <string>}['k']; {'k': <string>}.k; <string>.charAt(0)
        url(<string>).getHost()
    """,
    "strings": """
        ['a', 'bcd']; [<string>]; (<strings> + <strings>); <string>.split('/')
        <string>.split('/', 3); <string>.findAll('a'); <list x>.map(x, <x:string>)
        <list x>.map(x, <x:bool>, <x:string>); <strings>.filter(s, s != <string>); <map>.map(k, k)
        (<bool> ? <strings> : <strings>); <list x>.transformList(i, x, <x:string>)
    """,
}
HOLE = re.compile(r"<(x:)?(\w+)( x)?>|\bx\b")
Scope = dict[str, Json]


def parts(name: str, schema: Json) -> Iterator[tuple[str, Json]]:
    """Each way to name a value or a part of it."""
    yield name, schema
    for field, inner in schema.get("properties", {}).items():
        yield from parts(f"{name}.{field}", inner)
    if "items" in schema and not name.endswith("]"):
        yield from parts(f"{name}[0]", schema["items"])
    if "additionalProperties" in schema:
        yield from parts(f"{name}['k']", schema["additionalProperties"])


def is_of(sort: str, schema: Json) -> bool:
    match sort:
        case "strings":
            return is_of("string", schema.get("items", {}))
        case "list" | "map":
            return {"list": "items", "map": "additionalProperties"}[sort] in schema
        case "string":
            return schema.get("type") == "string" and "format" not in schema
    return sort == "any" or schema.get("type") == {"int": "integer", "bool": "boolean"}[sort]


def generate(subject: Json, seed: int) -> Iterator[str]:
    random = Random(seed)
    text = {"type": "string"}
    literals = {"list": ("['a', 'bc']", {"items": text})}
    literals["map"] = "{'a': 'bc'}", {"additionalProperties": text}

    def part(sort: str, scope: Scope) -> tuple[str, Json] | None:
        # The innermost variable comes first more often than not.
        names = list(reversed(scope))
        names.sort(key=lambda _: random.random() < 0.3)
        for name in names:
            if found := [it for it in parts(name, scope[name]) if is_of(sort, it[1])]:
                return random.choice(found)
        return literals.get(sort)

    def expression(sort: str, scope: Scope, depth: int) -> str:
        if (sort not in FORMS or depth <= 0 or random.random() < 0.3) and (
            found := part(sort, scope)
        ):
            return found[0]
        forms = re.split(r"\s*[;\n]\s*", FORMS[sort].strip())
        simple = [form for form in forms if not HOLE.search(form)]
        variable, inner = f"x{len(scope)}", dict(scope)

        def fill(hole: re.Match[str]) -> str:
            within, sort, binds = hole.groups()
            if not sort:
                return variable
            if not binds:
                return expression(sort, inner if within else scope, depth - 1)
            name, schema = part(sort, scope) or literals[sort]
            inner[variable] = schema.get("items") or schema["additionalProperties"]
            if is_of("strings", schema) and random.random() < 0.3:
                return expression("strings", scope, depth - 1)
            return name

        return HOLE.sub(fill, random.choice(simple if depth <= 0 else forms))

    while True:
        yield expression("bool", {"self": subject}, random.randint(1, 4))
