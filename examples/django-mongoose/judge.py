"""Compares what the two applications saved with what they read at the end.

  judge.py covers django|mongoose [SKIP]   succeeds once that log, after SKIP lines, has every action
  judge.py compare                         reads both logs and both reports

A log has a line for each order or item that was created, saved or deleted, and between those a
line with what the application found in its own fields. An order's key is its number, and an item's
is NUMBER/SKU. Django's numbers and SKUs begin with D, and Mongoose's with M.
"""

import json
import sys
from collections import Counter

SHARED_ACTIONS = ["edit order", "delete order", "add item", "edit item", "delete item"]
ACTIONS = {"django": SHARED_ACTIONS, "mongoose": SHARED_ACTIONS + ["put items"]}
SHARED_FIELDS = {"customer", "status", "note", "quantity", "price"}
FIELDS = {"django": SHARED_FIELDS | {"pk", "gift"}, "mongoose": SHARED_FIELDS | {"_id"}}


def log(application):
    with open(f"{application}.jsonl") as lines:
        return [json.loads(line) for line in lines if line.endswith("\n")]


def writes(entries):
    return [entry for entry in entries if "action" in entry]


def covers(application, skip="0"):
    """Each action must have met the application's own records and the other's, twice each."""
    done = Counter()
    for entry in writes(log(application)[int(skip) :]):
        target = entry["key"].split("/")[0 if entry["action"] == "add item" else -1]
        done[entry["action"], target[0]] += 1
    return all(done[action, creator] >= 2 for action in ACTIONS[application] for creator in "DM")


def expected(entries):
    """Only one application edits each field, so the order between the two logs does not matter."""
    records = {entry["key"]: dict(entry["created"]) for entry in entries if "created" in entry}
    for entry in entries:
        for field, value in entry.get("saved", {}).items():
            record = records[entry["key"]]
            if field in ("pk", "_id") and record.get(field, value) != value:
                sys.exit(f"{entry['key']} has changed its {field} from {record[field]} to {value}.")
            record[field] = value
    deleted = {entry["key"] for entry in entries if "deleted" in entry}
    return {key: values for key, values in records.items() if not {key, key.split("/")[0]} & deleted}


def differences(application, wanted, records):
    for key, count in Counter(key for key, _ in records).items():
        if count > 1:
            yield f"{key} exists {count} times"
    found = dict(records)
    yield from (f"{key} is missing" for key in wanted.keys() - found.keys())
    yield from (f"{key} should not exist" for key in found.keys() - wanted.keys())
    for key in wanted.keys() & found.keys():
        # An order that nobody has marked as a gift is none.
        values = wanted[key] if "/" in key else {"gift": False, **wanted[key]}
        for field in values.keys() & FIELDS[application]:
            if found[key].get(field) != values[field]:
                yield f"{key} has {field} {found[key].get(field)!r}, and {values[field]!r} was saved"


def lost_edits(application, created):
    """A later edit or a delete would hide a lost edit, so every read on the way counts too."""
    known = dict(created)
    for entry in log(application):
        if "saved" in entry:
            known[entry["key"]] = {**known[entry["key"]], **entry["saved"]}
        for key, values in entry.get("found", {}).items():
            for field, value in values.items():
                if value != known[key][field]:
                    yield f"{key} had {field} {value!r} after {known[key][field]!r} was saved"
            known[key] = {**known[key], **values}


def compare():
    entries = writes(log("django") + log("mongoose"))
    created = {entry["key"]: entry["created"] for entry in entries if "created" in entry}
    wanted = expected(entries)
    faults = []
    for application in ACTIONS:
        with open(f"{application}.json") as file:
            report = json.load(file)
        found = [*lost_edits(application, created), *differences(application, wanted, report["records"])]
        faults += [f"{application}: {fault}" for fault in found]
        print(
            f"  {application}: {len(writes(log(application)))} writes;"
            f" {len(report['records'])} orders and items remain, with {len(found)} differences"
        )
        passwords = report.get("has_password")
        if application == "django" and passwords != {"dana": True, "mona": False, "max": False}:
            faults.append(f"django: only dana should have a password: {passwords}")
    sys.stderr.writelines(fault + "\n" for fault in faults)
    return not faults


sys.exit(not {"covers": covers, "compare": compare}[sys.argv[1]](*sys.argv[2:]))
