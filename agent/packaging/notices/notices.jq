# Writes the notices for what bill.jq has listed. $carried are the texts found in jars and packages; $supplied are those
# of this folder, each named after a component or a Maven group.

def refuse(why): "ktrail: \(why)\n" | halt_error(1);

def path: .evidence.occurrences[0].location;

def title: [.name, .version // empty] | join(" ");

def licences: [.licenses[]? | .expression // .license.id // .license.name];

# These licences ask for their author's own copyright line, so their standard text does not do.
def names_its_author: test("^(MIT|BSD-|ISC)");

def entry(indent):
  indent + ([
    title,
    (licences | select(. != []) | join(", ")),
    (path // empty),
    (.pedigree.notes // empty)
  ] | join("; ")),
  (select(.type == "platform" or (.purl // "" | startswith("pkg:deb/"))) | "\(indent)    \(.description)"),
  (.components[]? | entry(indent + "    "));

# A jar's texts cover what it holds too.
def texts($around):
  . as $component
  | [$carried[] | select(.owner == ($component | path // .name))] as $own
  | [$supplied[] | select(.owner == $component.name or .owner == $component.group)] as $given
  | [$around[] | select(.title | ascii_downcase | contains($component.name))] as $lent
  | if licences == [] and .type != "file" then refuse("\(title) declares no licence")
    elif any(licences[]; names_its_author) and $own + $given + $lent == [] then
      refuse("\(title) carries no text of its licence; copy it from its source to notices/\(.name).txt")
    else ($own + $given + $lent)[] | {text, for: "\($component | title): \(.title)"} end,
    (.components[]? | texts($own));

def standard_texts:
  [.. | .license? // empty | select(.text and (.id | names_its_author or . == "0BSD" | not))] | unique_by(.id)[]
  | {text: (.text.content | @base64d), for: "All that is under \(.id)"};

def rule: "=" * 100;

(.components | map(select(.group != "dev.ktrail"))) as $others
| ($others[] | select(.type == "platform")) as $runtime
| "Third-party software in \(.metadata.component | title)",
  "",
  "The terms below are those of others' work, and say nothing of ktrail's own. Paths are relative to the folder that",
  "holds bin/ktrail. What is indented is part of the entry above it. ktrail.cdx.json is the same list, with checksums.",
  "",
  ($others[] | entry("")),
  "",
  "The runtime is built by \($runtime.publisher), \($runtime.externalReferences[0].url), who publish its source.",
  "Its licence, and the notices of all that it holds, are in runtime/legal/.",
  ([($others[] | texts([])), standard_texts] | group_by(.text) | sort_by(.[0].for | ascii_downcase)[]
    | "", rule, (map(.for) | unique[]), rule, "", .[0].text)
