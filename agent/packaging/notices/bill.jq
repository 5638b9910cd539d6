# Turns Maven's bill, which lists dependencies as they are published, into one of the files that are shipped.
# make-notices gives the variables.

($sums | [scan("([0-9a-f]{64})  (.*)") | {key: .[1], value: .[0]}] | from_entries) as $sha256
| ($runtime | [scan("([\\w.]+) ?= ?\"?([^\"\n]*)") | {key: .[0], value: .[1]}] | from_entries) as $java
| $inside[0] as $inside |

def refuse(why): "ktrail: \(why)\n" | halt_error(1);

def licensed(licence):
  .licenses = [licence | if test(" ") then {expression: .} else {license: {id: .}} end];

def at(path): .evidence.occurrences = [{location: path}];

def file(path):
  at(path) | .hashes = [{alg: "SHA-256", content: ($sha256[path] // refuse("the distribution has no \(path)"))}];

def held: [.holds[]? | licensed(.licence) | del(.licence) | .type = "library"];

def contents:
  if .native then [.native as $name | {type: "file", name: $name, components: held} | file("lib/native/\($name)")]
  else held end;

# A jar that the build has changed keeps its published hashes as its ancestor's.
def jar:
  "\(.name)-\(.version).jar" as $name
  | . as $published
  | file(if $sha256["lib/ship/\($name)"] then "lib/ship/\($name)" else "lib/\($name)" end)
  | if $inside[$name] then .components = ($inside[$name] | contents) else . end
  | if .group == "dev.ktrail" or (.hashes - $published.hashes == []) then .
    else .pedigree = {ancestors: [$published | {type, group, name, version, purl, hashes}], notes: "Changed by ktrail's build"}
    end;

def java_runtime:
  {
    type: "platform",
    "bom-ref": "runtime",
    publisher: $java["java.vendor"],
    name: "openjdk",
    version: $java["java.runtime.version"],
    description: "The modules \($java.MODULES), linked by jlink",
    cpe: "cpe:2.3:a:oracle:openjdk:\($java["java.version"]):*:*:*:*:*:*:*",
    purl: "pkg:generic/openjdk@\($java["java.runtime.version"] | @uri)",
    externalReferences: [{type: "website", url: $java["java.vendor.url"]}]
  }
  | licensed("GPL-2.0-only WITH Classpath-exception-2.0") | at("runtime");

def system_package:
  {
    type: "library",
    "bom-ref": .name,
    name,
    version,
    description: "Files of this package, whose source is \($system)'s \(.source)",
    licenses: [{license: {name: "Those of its copyright file"}}],
    purl: "pkg:deb/\($system)/\(.name | @uri)@\(.version | @uri)?arch=amd64"
  };

[java_runtime, ($packages[] | system_package)] as $added
| .metadata.component["bom-ref"] as $ktrail
| .serialNumber = "urn:uuid:\($uuid)"
| .metadata.component |= file("lib/ktrail.jar")
| .components = (.components | map(jar) | sort_by(.name | ascii_downcase)) + $added
| (.dependencies[] | select(.ref == $ktrail) | .dependsOn) += [$added[]["bom-ref"]]
| [.. | .location? // empty] as $listed
| (($inside | keys) - ($listed | map(sub(".*/"; "")))) as $gone
| (($sha256 | keys) - $listed) as $unlisted
| if $gone != [] then refuse("\($gone[0]) is not shipped; check what its successor holds, and correct notices/inside.json")
  elif $unlisted != [] then refuse("\($unlisted[0]) is neither in the POM nor in notices/inside.json; build the distribution again")
  else . end
