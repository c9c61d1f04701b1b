"""The process behind `vega.py`: it answers each line of JSON with one. It imports nothing of ours."""

import json
import sys

if __name__ == "__main__":
    for line in sys.stdin.buffer:
        function, argument = json.loads(line)
        try:
            import vl_convert

            # Charts carry their data with them, so no address is allowed.
            options: dict = {"allowed_base_urls": []} if function == "vegalite_to_svg" else {}
            answer = {"result": getattr(vl_convert, function)(argument, **options)}
        except Exception as error:
            answer = {"error": f"{type(error).__name__}: {error}"}
        print(json.dumps(answer), flush=True)
