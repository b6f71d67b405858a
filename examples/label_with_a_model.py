"""Have a vision-language model answer a study's questions, through any OpenAI-compatible endpoint.

Start `search-or-label label`, and pass the link that it prints:

    python label_with_a_model.py LINK --endpoint http://localhost:11434/v1 --model qwen2.5vl

Each photo is sent to that endpoint, with the key in OPENAI_API_KEY if there is one. The answers
are stored as a machine's: the models learn how far to trust them.
"""

import argparse
import base64
import os
import re
import sys
from urllib.parse import parse_qs, urlsplit

import requests

SECONDS = 300


def ask(endpoint, model, question, jpeg):
    """Return "yes", "no", or None if the model said neither."""
    picture = {"url": f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"}
    content = [{"type": "text", "text": question}, {"type": "image_url", "image_url": picture}]
    key = os.environ.get("OPENAI_API_KEY")
    reply = requests.post(
        f"{endpoint.rstrip('/')}/chat/completions",
        json={"model": model, "messages": [{"role": "user", "content": content}]},
        headers={"Authorization": f"Bearer {key}"} if key else {},
        timeout=SECONDS,
    )
    reply.raise_for_status()
    word = re.match(
        r"\W*(yes|no)\b", (reply.json()["choices"][0]["message"]["content"] or "").lower()
    )
    return word and word[1]


def label(link, endpoint, model, pages):
    address = urlsplit(link)
    headers = {"Authorization": f"Bearer {parse_qs(address.query).get('token', [''])[0]}"}

    def call(route, body=None, **query):
        url = f"{address.scheme}://{address.netloc}/api/{route}"
        method = "POST" if body else "GET"
        reply = requests.request(
            method, url, params=query, json=body, headers=headers, timeout=SECONDS
        )
        reply.raise_for_status()
        return reply

    meanings = {c["name"]: c["description"] or c["name"] for c in call("study").json()["concepts"]}
    for _ in range(pages):
        task = call("task", annotator=model, kind="machine").json()
        if task["mode"] == "done":
            return
        question = f"Does this photo show: {meanings[task['concept']]}? Answer yes or no."
        said = {
            image: ask(endpoint, model, question, call("photo", image=image, size="large").content)
            for image in task["images"]
        }
        present, unsure = ([i for i in said if said[i] == word] for word in ("yes", None))
        call(f"task/{task['id']}", {"present": present, "unsure": unsure})
        print(f"{task['concept']}: {len(present)} of {len(said)}", flush=True)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("link", help="as `search-or-label label` prints it")
    parser.add_argument("--endpoint", required=True, help="the address that ends in /v1")
    parser.add_argument("--model", required=True)
    parser.add_argument("--pages", type=int, default=100, help="stop after so many (default: 100)")
    try:
        label(**vars(parser.parse_args()))
    except requests.RequestException as error:
        sys.exit(f"{error}\nThe finished pages are saved; start again to go on.")


if __name__ == "__main__":
    main()
