BEGIN TRANSACTION;
CREATE TABLE mullwork_calls (
            run_id TEXT PRIMARY KEY REFERENCES mullwork_runs ON DELETE CASCADE,
            workspace TEXT NOT NULL,
            arguments TEXT NOT NULL,
            job TEXT NOT NULL
        );
INSERT INTO "mullwork_calls" VALUES('f4f58dc07f9e171a1f4c00ed','null','{}','{"strategy":"retry","task":{"text":"completed","system":null,"messages":[],"files":[],"requirements":"","follow_ups":[],"scope":null},"options":{},"check":{"json_schema":null,"required_fields":[],"grounded":[],"format":null,"regex":"^42$","min_length":null,"max_length":null,"python":null,"command":null,"args":[],"expect":"fix","rubric":null},"holdout":null,"budget":{"calls":null,"tokens":null,"usd":null,"seconds":null},"top_ups":[],"model":null,"tools":null,"each":[{"path":"notes.txt","file":{"path":"notes.txt","text":"Six times seven is 42.\n","editable":false,"by_glob":false,"encoding":"utf-8","newline":"\n","digest":""},"error":null,"messages":[]}],"notes":[]}');
INSERT INTO "mullwork_calls" VALUES('54ba86284d79f5f23dfb1c3b','null','{}','{"strategy":"retry","task":{"text":"stopped","system":null,"messages":[],"files":[],"requirements":"","follow_ups":[],"scope":null},"options":{},"check":{"json_schema":null,"required_fields":[],"grounded":[],"format":null,"regex":"^42$","min_length":null,"max_length":null,"python":null,"command":null,"args":[],"expect":"fix","rubric":null},"holdout":null,"budget":{"calls":1,"tokens":null,"usd":null,"seconds":null},"top_ups":[],"model":null,"tools":null,"each":[{"path":"notes.txt","file":{"path":"notes.txt","text":"Six times seven is 42.\n","editable":false,"by_glob":false,"encoding":"utf-8","newline":"\n","digest":""},"error":null,"messages":[]}],"notes":[]}');
INSERT INTO "mullwork_calls" VALUES('6c13154f1f59dd3979e2ff13','null','{}','{"strategy":"retry","task":{"text":"interrupted","system":null,"messages":[],"files":[],"requirements":"","follow_ups":[],"scope":null},"options":{},"check":{"json_schema":null,"required_fields":[],"grounded":[],"format":null,"regex":"^42$","min_length":null,"max_length":null,"python":null,"command":null,"args":[],"expect":"fix","rubric":null},"holdout":null,"budget":{"calls":null,"tokens":null,"usd":null,"seconds":null},"top_ups":[],"model":null,"tools":null,"each":[{"path":"notes.txt","file":{"path":"notes.txt","text":"Six times seven is 42.\n","editable":false,"by_glob":false,"encoding":"utf-8","newline":"\n","digest":""},"error":null,"messages":[]}],"notes":[]}');
CREATE TABLE mullwork_entries (
            run_id TEXT NOT NULL REFERENCES mullwork_runs ON DELETE CASCADE,
            key TEXT NOT NULL,
            place BIGINT NOT NULL,
            entry TEXT NOT NULL,
            PRIMARY KEY (run_id, key)
        );
INSERT INTO "mullwork_entries" VALUES('f4f58dc07f9e171a1f4c00ed','0.0.0::0',4294967296,'{"id":"0.0.0","kind":"branch","digest":"","repeat":0,"label":"notes.txt","state":"done","request":{},"response":null,"spend":null,"started":0.0002,"ended":0.0144}');
INSERT INTO "mullwork_entries" VALUES('f4f58dc07f9e171a1f4c00ed','0.0.0.0.0.0::0',4294967297,'{"id":"0.0.0.0.0.0","kind":"branch","digest":"","repeat":0,"label":"attempt 1","state":"done","request":{},"response":null,"spend":null,"started":0.0005,"ended":0.0096}');
INSERT INTO "mullwork_entries" VALUES('f4f58dc07f9e171a1f4c00ed','0.0.0.0.0.0.0.0:505690dae3df152f:0',4294967298,'{"id":"0.0.0.0.0.0.0.0","kind":"model","digest":"505690dae3df152f","repeat":0,"label":"","state":"done","request":{"model":"fake","messages":[{"role":"user","content":"File notes.txt:\n```\nSix times seven is 42.\n```\n\ncompleted","tool_calls":[]}]},"response":{"text":"41","tool_calls":[],"reasoning":"","cut_off":false,"echo":{},"model":"fake","spend":{"input_tokens":15,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"notes":[]},"spend":{"input_tokens":15,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"started":0.0009,"ended":0.0075}');
INSERT INTO "mullwork_entries" VALUES('f4f58dc07f9e171a1f4c00ed','0.0.0.0.0.0.0.1::0',4294967300,'{"id":"0.0.0.0.0.0.0.1","kind":"attempt","digest":"","repeat":0,"label":"notes.txt","state":"done","request":{},"response":{"id":"0.0.0.0.0.0.0.1","label":"attempt 1","branch":"","answer":"41","reply":"41","error":null,"check_due":true,"check":{"outcome":"failed","score":0.0,"summary":"does not match the regex","feedback":"The answer does not match this regular expression: ^42$","error_type":"regex","data":{},"disputes":{}},"holdout_due":false,"holdout":null,"checked_by":["regex"],"rating":null,"critique":"","agreement":null,"data":{}},"spend":null,"started":0.0091,"ended":0.0091}');
INSERT INTO "mullwork_entries" VALUES('f4f58dc07f9e171a1f4c00ed','0.0.0.0.0.0.0.2.0:bf19d5c6e2e903ca:0',4294967301,'{"id":"0.0.0.0.0.0.0.2.0","kind":"check","digest":"bf19d5c6e2e903ca","repeat":0,"label":"regex","state":"done","request":{},"response":{"outcome":"failed","score":0.0,"summary":"does not match the regex","feedback":"The answer does not match this regular expression: ^42$","error_type":"regex","data":{},"disputes":{}},"spend":null,"started":0.0083,"ended":0.0087}');
INSERT INTO "mullwork_entries" VALUES('f4f58dc07f9e171a1f4c00ed','0.0.0.0.0.0.1::0',4294967304,'{"id":"0.0.0.0.0.0.1","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.0.0.0.0","summary":"does not match the regex","attempt":"0.0.0.0.0.0.0.1"},"spend":null,"started":0.0096,"ended":0.0096}');
INSERT INTO "mullwork_entries" VALUES('f4f58dc07f9e171a1f4c00ed','0.0.0.0.0.1::0',4294967306,'{"id":"0.0.0.0.0.1","kind":"branch","digest":"","repeat":0,"label":"attempt 2","state":"done","request":{},"response":null,"spend":null,"started":0.0097,"ended":0.0143}');
INSERT INTO "mullwork_entries" VALUES('f4f58dc07f9e171a1f4c00ed','0.0.0.0.0.1.0.0:beaf1bfc69eca328:0',4294967307,'{"id":"0.0.0.0.0.1.0.0","kind":"model","digest":"beaf1bfc69eca328","repeat":0,"label":"","state":"done","request":{"model":"fake","messages":[{"role":"user","content":"File notes.txt:\n```\nSix times seven is 42.\n```\n\ncompleted\n\n(Try 2. Take care over the details.)","tool_calls":[]}]},"response":{"text":"42","tool_calls":[],"reasoning":"","cut_off":false,"echo":{},"model":"fake","spend":{"input_tokens":24,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"notes":[]},"spend":{"input_tokens":24,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"started":0.0101,"ended":0.0123}');
INSERT INTO "mullwork_entries" VALUES('f4f58dc07f9e171a1f4c00ed','0.0.0.0.0.1.0.1::0',4294967309,'{"id":"0.0.0.0.0.1.0.1","kind":"attempt","digest":"","repeat":0,"label":"notes.txt","state":"done","request":{},"response":{"id":"0.0.0.0.0.1.0.1","label":"attempt 2","branch":"","answer":"42","reply":"42","error":null,"check_due":true,"check":{"outcome":"passed","score":1.0,"summary":"matches the regex","feedback":"","error_type":null,"data":{},"disputes":{}},"holdout_due":false,"holdout":null,"checked_by":["regex"],"rating":null,"critique":"","agreement":null,"data":{}},"spend":null,"started":0.0138,"ended":0.0138}');
INSERT INTO "mullwork_entries" VALUES('f4f58dc07f9e171a1f4c00ed','0.0.0.0.0.1.0.2.0:11e6deb26927bcb3:0',4294967310,'{"id":"0.0.0.0.0.1.0.2.0","kind":"check","digest":"11e6deb26927bcb3","repeat":0,"label":"regex","state":"done","request":{},"response":{"outcome":"passed","score":1.0,"summary":"matches the regex","feedback":"","error_type":null,"data":{},"disputes":{}},"spend":null,"started":0.013,"ended":0.0135}');
INSERT INTO "mullwork_entries" VALUES('f4f58dc07f9e171a1f4c00ed','0.0.0.0.0.1.1::0',4294967313,'{"id":"0.0.0.0.0.1.1","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.0.0.0.1","summary":"matches the regex","attempt":"0.0.0.0.0.1.0.1"},"spend":null,"started":0.0142,"ended":0.0142}');
INSERT INTO "mullwork_entries" VALUES('f4f58dc07f9e171a1f4c00ed','0.0.0.0.x.0::0',4294967315,'{"id":"0.0.0.0.x.0","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.0.0.0.1.0.1","won":true},"spend":null,"started":0.0144,"ended":0.0144}');
INSERT INTO "mullwork_entries" VALUES('f4f58dc07f9e171a1f4c00ed','0.0.0.1::0',4294967316,'{"id":"0.0.0.1","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.0","summary":"verified: matches the regex on attempt 2","outcome":"passed"},"spend":null,"started":0.0144,"ended":0.0144}');
INSERT INTO "mullwork_entries" VALUES('f4f58dc07f9e171a1f4c00ed','0.z::0',4294967318,'{"id":"0.z","kind":"order","digest":"","repeat":0,"label":"","state":"done","request":{},"response":0.0145,"spend":null,"started":0.0145,"ended":0.0145}');
INSERT INTO "mullwork_entries" VALUES('54ba86284d79f5f23dfb1c3b','0.0.0::0',4294967296,'{"id":"0.0.0","kind":"branch","digest":"","repeat":0,"label":"notes.txt","state":"dropped","request":{},"response":null,"spend":null,"started":0.0002,"ended":0.0057}');
INSERT INTO "mullwork_entries" VALUES('54ba86284d79f5f23dfb1c3b','0.0.0.0.0.0::0',4294967297,'{"id":"0.0.0.0.0.0","kind":"branch","digest":"","repeat":0,"label":"attempt 1","state":"done","request":{},"response":null,"spend":null,"started":0.0006,"ended":0.0051}');
INSERT INTO "mullwork_entries" VALUES('54ba86284d79f5f23dfb1c3b','0.0.0.0.0.0.0.0:084f5e9c008b391f:0',4294967298,'{"id":"0.0.0.0.0.0.0.0","kind":"model","digest":"084f5e9c008b391f","repeat":0,"label":"","state":"done","request":{"model":"fake","messages":[{"role":"user","content":"File notes.txt:\n```\nSix times seven is 42.\n```\n\nstopped","tool_calls":[]}]},"response":{"text":"41","tool_calls":[],"reasoning":"","cut_off":false,"echo":{},"model":"fake","spend":{"input_tokens":14,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"notes":[]},"spend":{"input_tokens":14,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"started":0.001,"ended":0.0032}');
INSERT INTO "mullwork_entries" VALUES('54ba86284d79f5f23dfb1c3b','0.0.0.0.0.0.0.1::0',4294967300,'{"id":"0.0.0.0.0.0.0.1","kind":"attempt","digest":"","repeat":0,"label":"notes.txt","state":"done","request":{},"response":{"id":"0.0.0.0.0.0.0.1","label":"attempt 1","branch":"","answer":"41","reply":"41","error":null,"check_due":true,"check":{"outcome":"failed","score":0.0,"summary":"does not match the regex","feedback":"The answer does not match this regular expression: ^42$","error_type":"regex","data":{},"disputes":{}},"holdout_due":false,"holdout":null,"checked_by":["regex"],"rating":null,"critique":"","agreement":null,"data":{}},"spend":null,"started":0.0046,"ended":0.0046}');
INSERT INTO "mullwork_entries" VALUES('54ba86284d79f5f23dfb1c3b','0.0.0.0.0.0.0.2.0:bf19d5c6e2e903ca:0',4294967301,'{"id":"0.0.0.0.0.0.0.2.0","kind":"check","digest":"bf19d5c6e2e903ca","repeat":0,"label":"regex","state":"done","request":{},"response":{"outcome":"failed","score":0.0,"summary":"does not match the regex","feedback":"The answer does not match this regular expression: ^42$","error_type":"regex","data":{},"disputes":{}},"spend":null,"started":0.0038,"ended":0.0043}');
INSERT INTO "mullwork_entries" VALUES('54ba86284d79f5f23dfb1c3b','0.0.0.0.0.0.1::0',4294967304,'{"id":"0.0.0.0.0.0.1","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.0.0.0.0","summary":"does not match the regex","attempt":"0.0.0.0.0.0.0.1"},"spend":null,"started":0.005,"ended":0.005}');
INSERT INTO "mullwork_entries" VALUES('54ba86284d79f5f23dfb1c3b','0.0.0.0.0.1::0',4294967306,'{"id":"0.0.0.0.0.1","kind":"branch","digest":"","repeat":0,"label":"attempt 2","state":"dropped","request":{},"response":null,"spend":null,"started":0.0051,"ended":0.0056}');
INSERT INTO "mullwork_entries" VALUES('54ba86284d79f5f23dfb1c3b','0.0.0.0.0.1.0.w0::0',4294967307,'{"id":"0.0.0.0.0.1.0.w0","kind":"branch","digest":"","repeat":0,"label":"wrap-up","state":"done","request":{},"response":null,"spend":null,"started":0.0055,"ended":0.0055}');
INSERT INTO "mullwork_entries" VALUES('54ba86284d79f5f23dfb1c3b','0.0.0.0.x.0::0',4294967308,'{"id":"0.0.0.0.x.0","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.0.0.0.0.0.1","won":true},"spend":null,"started":0.0056,"ended":0.0056}');
INSERT INTO "mullwork_entries" VALUES('54ba86284d79f5f23dfb1c3b','0.0.0.1::0',4294967309,'{"id":"0.0.0.1","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.0","summary":"rejected: the calls budget ran out; does not match the regex on attempt 1","outcome":"failed"},"spend":null,"started":0.0056,"ended":0.0056}');
INSERT INTO "mullwork_entries" VALUES('54ba86284d79f5f23dfb1c3b','0.z::0',4294967311,'{"id":"0.z","kind":"order","digest":"","repeat":0,"label":"","state":"done","request":{},"response":0.0057,"spend":null,"started":0.0057,"ended":0.0057}');
INSERT INTO "mullwork_entries" VALUES('6c13154f1f59dd3979e2ff13','0.0.0::0',4294967296,'{"id":"0.0.0","kind":"branch","digest":"","repeat":0,"label":"notes.txt","state":"started","request":{},"response":null,"spend":null,"started":0.0002,"ended":null}');
INSERT INTO "mullwork_entries" VALUES('6c13154f1f59dd3979e2ff13','0.0.0.0.0.0::0',4294967297,'{"id":"0.0.0.0.0.0","kind":"branch","digest":"","repeat":0,"label":"attempt 1","state":"done","request":{},"response":null,"spend":null,"started":0.0004,"ended":0.0051}');
INSERT INTO "mullwork_entries" VALUES('6c13154f1f59dd3979e2ff13','0.0.0.0.0.0.0.0:7b8f7bbc2b60b94b:0',4294967298,'{"id":"0.0.0.0.0.0.0.0","kind":"model","digest":"7b8f7bbc2b60b94b","repeat":0,"label":"","state":"done","request":{"model":"fake","messages":[{"role":"user","content":"File notes.txt:\n```\nSix times seven is 42.\n```\n\ninterrupted","tool_calls":[]}]},"response":{"text":"41","tool_calls":[],"reasoning":"","cut_off":false,"echo":{},"model":"fake","spend":{"input_tokens":15,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"notes":[]},"spend":{"input_tokens":15,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"started":0.0008,"ended":0.0031}');
INSERT INTO "mullwork_entries" VALUES('6c13154f1f59dd3979e2ff13','0.0.0.0.0.0.0.1::0',4294967300,'{"id":"0.0.0.0.0.0.0.1","kind":"attempt","digest":"","repeat":0,"label":"notes.txt","state":"done","request":{},"response":{"id":"0.0.0.0.0.0.0.1","label":"attempt 1","branch":"","answer":"41","reply":"41","error":null,"check_due":true,"check":{"outcome":"failed","score":0.0,"summary":"does not match the regex","feedback":"The answer does not match this regular expression: ^42$","error_type":"regex","data":{},"disputes":{}},"holdout_due":false,"holdout":null,"checked_by":["regex"],"rating":null,"critique":"","agreement":null,"data":{}},"spend":null,"started":0.0046,"ended":0.0046}');
INSERT INTO "mullwork_entries" VALUES('6c13154f1f59dd3979e2ff13','0.0.0.0.0.0.0.2.0:bf19d5c6e2e903ca:0',4294967301,'{"id":"0.0.0.0.0.0.0.2.0","kind":"check","digest":"bf19d5c6e2e903ca","repeat":0,"label":"regex","state":"done","request":{},"response":{"outcome":"failed","score":0.0,"summary":"does not match the regex","feedback":"The answer does not match this regular expression: ^42$","error_type":"regex","data":{},"disputes":{}},"spend":null,"started":0.0038,"ended":0.0042}');
INSERT INTO "mullwork_entries" VALUES('6c13154f1f59dd3979e2ff13','0.0.0.0.0.0.1::0',4294967304,'{"id":"0.0.0.0.0.0.1","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.0.0.0.0","summary":"does not match the regex","attempt":"0.0.0.0.0.0.0.1"},"spend":null,"started":0.005,"ended":0.005}');
INSERT INTO "mullwork_entries" VALUES('6c13154f1f59dd3979e2ff13','0.0.0.0.0.1::0',4294967306,'{"id":"0.0.0.0.0.1","kind":"branch","digest":"","repeat":0,"label":"attempt 2","state":"started","request":{},"response":null,"spend":null,"started":0.0051,"ended":null}');
INSERT INTO "mullwork_entries" VALUES('6c13154f1f59dd3979e2ff13','0.0.0.0.0.1.0.0:7e28d645d785ddc9:0',4294967307,'{"id":"0.0.0.0.0.1.0.0","kind":"model","digest":"7e28d645d785ddc9","repeat":0,"label":"","state":"started","request":{"model":"fake","messages":[{"role":"user","content":"File notes.txt:\n```\nSix times seven is 42.\n```\n\ninterrupted\n\n(Try 2. Take care over the details.)","tool_calls":[]}]},"response":null,"spend":{"input_tokens":73,"output_tokens":8192,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":true},"started":0.0055,"ended":null}');
CREATE TABLE mullwork_format (number INTEGER PRIMARY KEY, name TEXT NOT NULL);
INSERT INTO "mullwork_format" VALUES(1,'runs and their journals');
INSERT INTO "mullwork_format" VALUES(2,'the models'' track records');
CREATE TABLE mullwork_progress (
            run_id TEXT NOT NULL REFERENCES mullwork_runs ON DELETE CASCADE,
            place BIGINT NOT NULL,
            said INTEGER NOT NULL,
            line TEXT NOT NULL,
            PRIMARY KEY (run_id, place)
        );
INSERT INTO "mullwork_progress" VALUES('f4f58dc07f9e171a1f4c00ed',4294967296,0,'"notes.txt"');
INSERT INTO "mullwork_progress" VALUES('f4f58dc07f9e171a1f4c00ed',4294967297,0,'"attempt 1"');
INSERT INTO "mullwork_progress" VALUES('f4f58dc07f9e171a1f4c00ed',4294967298,0,'"notes.txt, attempt 1: does not match the regex"');
INSERT INTO "mullwork_progress" VALUES('f4f58dc07f9e171a1f4c00ed',4294967299,0,'"attempt 2"');
INSERT INTO "mullwork_progress" VALUES('f4f58dc07f9e171a1f4c00ed',4294967300,0,'"notes.txt, attempt 2: matches the regex"');
INSERT INTO "mullwork_progress" VALUES('54ba86284d79f5f23dfb1c3b',4294967296,0,'"notes.txt"');
INSERT INTO "mullwork_progress" VALUES('54ba86284d79f5f23dfb1c3b',4294967297,0,'"attempt 1"');
INSERT INTO "mullwork_progress" VALUES('54ba86284d79f5f23dfb1c3b',4294967298,0,'"notes.txt, attempt 1: does not match the regex"');
INSERT INTO "mullwork_progress" VALUES('54ba86284d79f5f23dfb1c3b',4294967299,0,'"attempt 2"');
INSERT INTO "mullwork_progress" VALUES('54ba86284d79f5f23dfb1c3b',4294967300,0,'"wrap-up"');
INSERT INTO "mullwork_progress" VALUES('6c13154f1f59dd3979e2ff13',4294967296,0,'"notes.txt"');
INSERT INTO "mullwork_progress" VALUES('6c13154f1f59dd3979e2ff13',4294967297,0,'"attempt 1"');
INSERT INTO "mullwork_progress" VALUES('6c13154f1f59dd3979e2ff13',4294967298,0,'"notes.txt, attempt 1: does not match the regex"');
INSERT INTO "mullwork_progress" VALUES('6c13154f1f59dd3979e2ff13',4294967299,0,'"attempt 2"');
CREATE TABLE mullwork_results (
            run_id TEXT PRIMARY KEY REFERENCES mullwork_runs ON DELETE CASCADE,
            result TEXT NOT NULL
        );
INSERT INTO "mullwork_results" VALUES('f4f58dc07f9e171a1f4c00ed','{"run_id":"f4f58dc07f9e171a1f4c00ed","status":"completed","verdict":"verified","checked_by":["regex"],"answer":"{\"file\": \"notes.txt\", \"verdict\": \"verified\", \"answer\": \"42\", \"detail\": \"matches the regex on attempt 2\", \"checked_by\": [\"regex\"]}","truncated":false,"detail":"1 files: 1 verified","usage":{"calls":2,"input_tokens":39,"output_tokens":2,"usd":null,"seconds":0.01,"cached_tokens":0,"cache_write_tokens":0,"estimated":false},"trace":["notes.txt: verified: matches the regex on attempt 2","  attempt 1: does not match the regex","  attempt 2: matches the regex"],"trace_uri":"mullwork://runs/f4f58dc07f9e171a1f4c00ed/trace","notes":[],"data":{"counts":{"verified":1},"items":[{"file":"notes.txt","verdict":"verified","answer":"42","detail":"matches the regex on attempt 2","checked_by":["regex"]}]}}');
INSERT INTO "mullwork_results" VALUES('54ba86284d79f5f23dfb1c3b','{"run_id":"54ba86284d79f5f23dfb1c3b","status":"stopped","verdict":"rejected","checked_by":["regex"],"answer":"{\"file\": \"notes.txt\", \"verdict\": \"rejected\", \"answer\": \"41\", \"detail\": \"the calls budget ran out; does not match the regex on attempt 1\", \"checked_by\": [\"regex\"]}","truncated":false,"detail":"the calls budget ran out; 1 files: 1 rejected","usage":{"calls":1,"input_tokens":14,"output_tokens":1,"usd":null,"seconds":0.01,"cached_tokens":0,"cache_write_tokens":0,"estimated":false},"trace":["notes.txt: rejected: the calls budget ran out; does not match the regex on attempt 1","  attempt 1: does not match the regex"],"trace_uri":"mullwork://runs/54ba86284d79f5f23dfb1c3b/trace","notes":[],"data":{"counts":{"rejected":1},"items":[{"file":"notes.txt","verdict":"rejected","answer":"41","detail":"the calls budget ran out; does not match the regex on attempt 1","checked_by":["regex"]}]}}');
CREATE TABLE mullwork_runs (
            id TEXT PRIMARY KEY,
            caller TEXT NOT NULL,
            fingerprint TEXT NOT NULL,
            status TEXT NOT NULL,
            owner TEXT,
            fence BIGINT NOT NULL,
            cancel INTEGER NOT NULL DEFAULT 0,
            holders INTEGER NOT NULL DEFAULT 1,
            takeovers INTEGER NOT NULL DEFAULT 0,
            edits INTEGER NOT NULL,
            most_usd DOUBLE PRECISION,
            most_tokens BIGINT,
            charged_usd DOUBLE PRECISION NOT NULL DEFAULT 0,
            charged_tokens BIGINT NOT NULL DEFAULT 0,
            created DOUBLE PRECISION NOT NULL,
            changed DOUBLE PRECISION NOT NULL,
            summary TEXT NOT NULL
        );
INSERT INTO "mullwork_runs" VALUES('f4f58dc07f9e171a1f4c00ed','','fb40919e2e08286e824d8f0f9136a9f2d1da24bb109758858dac54ac26afbec2','completed',NULL,2,0,1,0,0,NULL,NULL,0.0,41,1.7985566531680140496e+09,1.79855665318548417095e+09,'{"strategy":"retry","task":"completed","verdict":"verified","usage":{"calls":2,"input_tokens":39,"output_tokens":2,"usd":null,"seconds":0.01,"cached_tokens":0,"cache_write_tokens":0,"estimated":false}}');
INSERT INTO "mullwork_runs" VALUES('54ba86284d79f5f23dfb1c3b','','2d893e424136a948d3aa337412841a06d686ba9fe0ed28bbaf3938c65c58ca7b','stopped',NULL,2,0,1,0,0,NULL,NULL,0.0,15,1.79855665318707132332e+09,1.79855665319474363329e+09,'{"strategy":"retry","task":"stopped","verdict":"rejected","usage":{"calls":1,"input_tokens":14,"output_tokens":1,"usd":null,"seconds":0.01,"cached_tokens":0,"cache_write_tokens":0,"estimated":false}}');
INSERT INTO "mullwork_runs" VALUES('6c13154f1f59dd3979e2ff13','','3265f1995fbc5aee2455fe0737a98e4a7c697bedae2619fce6ed8fdf297f4baf','running','1dba32ad8e2b350f6d10a7f6',1,0,1,0,0,NULL,NULL,0.0,0,1.79855665319607043264e+09,1.79855665319618320463e+09,'{"strategy":"retry","task":"interrupted"}');
CREATE TABLE mullwork_spending (
            caller TEXT NOT NULL,
            at DOUBLE PRECISION NOT NULL,
            usd DOUBLE PRECISION NOT NULL,
            tokens BIGINT NOT NULL
        );
INSERT INTO "mullwork_spending" VALUES('',1.79855665318531894678e+09,0.0,41);
INSERT INTO "mullwork_spending" VALUES('',1.79855665319465446473e+09,0.0,15);
CREATE TABLE mullwork_track_records (
            caller TEXT NOT NULL,
            kind TEXT NOT NULL,
            record TEXT NOT NULL,
            PRIMARY KEY (caller, kind)
        );
CREATE TABLE mullwork_workers (id TEXT PRIMARY KEY, lease_ends DOUBLE PRECISION NOT NULL);
CREATE INDEX mullwork_runs_by_caller ON mullwork_runs (caller, created);
CREATE INDEX mullwork_runs_by_status ON mullwork_runs (status, fingerprint);
CREATE INDEX mullwork_spending_by_caller ON mullwork_spending (caller, at);
COMMIT;
