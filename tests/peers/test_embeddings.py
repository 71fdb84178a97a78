"""Tests search with a real embedding model, downloaded by name. A small English model keeps the test short."""

MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def test_a_local_model_finds_a_skill_that_shares_no_word(world):
    for name, description in {"vet": "Treats sick dogs.", "tax": "Files returns.", "bread": "Bakes loaves."}.items():
        world.write(f"project/skills/{name}/SKILL.md", f"---\ndescription: {description}\n---\n")
    found = world.json("search", "my puppy is ill", "--skills", "skills", "--embed", MODEL)
    assert (found["matches"][0]["name"], found["matches"][0]["why"]) == ("vet", "near in meaning")
