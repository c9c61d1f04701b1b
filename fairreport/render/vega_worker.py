"""The process behind `vega.py`: it answers each line of JSON with one. It imports nothing of ours."""

import json
import sys

import vl_convert

if __name__ == "__main__":
    for line in sys.stdin.buffer:
        function, argument = json.loads(line)
        try:
            # Charts carry their data with them, so no address is allowed.
            options: dict = {"allowed_base_urls": []} if function == "vegalite_to_svg" else {}
            answer = {"result": getattr(vl_convert, function)(argument, **options)}
        except ValueError as error:
            answer = {"error": str(error)}
        print(json.dumps(answer), flush=True)
