"""Tests search with a real embedding model, downloaded by name. A small English model keeps the test short."""

MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def test_a_local_model_finds_a_skill_that_shares_no_word(world):
    for name, description in {"vet": "Treats sick dogs.", "tax": "Files returns.", "bread": "Bakes loaves."}.items():
        world.write(f"project/skills/{name}/SKILL.md", f"---\ndescription: {description}\n---\n")
    found = world.json("search", "my puppy is ill", "--skills", "skills", "--embed", MODEL)
    assert (found["matches"][0]["name"], found["matches"][0]["why"]) == ("vet", "near in meaning")


def test_a_local_model_finds_the_clause_that_a_colloquial_question_is_about(world):
    clauses = {
        "Rescission": "The policyholder may cancel the contract within fifteen days and receive a full refund.",
        "Grace period": "An overdue premium may be remitted within sixty days of its due date.",
        "Beneficiaries": "The insured may designate one or more persons to receive the death benefit.",
    }
    world.write("project/kb/terms.md", "".join(f"# {title}\n{text}\n" for title, text in clauses.items()))
    search = "search I changed my mind and want my money back"
    ran = world.run("sh", "--root", "kb", "--embed", MODEL, "--timeout", "600", "-c", search)
    assert ran.stdout.startswith("terms.md:1-2 Rescission [close in meaning]"), ran.stderr
