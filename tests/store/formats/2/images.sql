BEGIN TRANSACTION;
CREATE TABLE mullwork_calls (
            run_id TEXT PRIMARY KEY REFERENCES mullwork_runs ON DELETE CASCADE,
            workspace TEXT NOT NULL,
            arguments TEXT NOT NULL,
            job TEXT NOT NULL
        );
INSERT INTO "mullwork_calls" VALUES('e81011a4ed46727b0d46123d','null','{}','{"strategy":"retry","task":{"text":"completed","system":null,"messages":[],"files":[],"requirements":"","follow_ups":[],"scope":null},"options":{},"check":{"json_schema":null,"required_fields":[],"grounded":[],"format":null,"regex":"^42$","min_length":null,"max_length":null,"python":null,"command":null,"args":[],"expect":"fix","rubric":null},"holdout":null,"budget":{"calls":null,"tokens":null,"usd":null,"seconds":null},"top_ups":[],"model":null,"tools":null,"each":[{"path":"scan.png","file":{"path":"scan.png","text":"","editable":false,"by_glob":false,"encoding":"utf-8","newline":"\n","digest":"","kind":"image","images":[{"source":"scan.png","section":"","data":"/9j/","pixels":1,"optional":false}]},"error":null,"messages":[]}],"notes":[]}');
INSERT INTO "mullwork_calls" VALUES('a303ea47e7350876dd3b020a','null','{}','{"strategy":"retry","task":{"text":"stopped","system":null,"messages":[],"files":[],"requirements":"","follow_ups":[],"scope":null},"options":{},"check":{"json_schema":null,"required_fields":[],"grounded":[],"format":null,"regex":"^42$","min_length":null,"max_length":null,"python":null,"command":null,"args":[],"expect":"fix","rubric":null},"holdout":null,"budget":{"calls":1,"tokens":null,"usd":null,"seconds":null},"top_ups":[],"model":null,"tools":null,"each":[{"path":"scan.png","file":{"path":"scan.png","text":"","editable":false,"by_glob":false,"encoding":"utf-8","newline":"\n","digest":"","kind":"image","images":[{"source":"scan.png","section":"","data":"/9j/","pixels":1,"optional":false}]},"error":null,"messages":[]}],"notes":[]}');
INSERT INTO "mullwork_calls" VALUES('362c694f51b9de49e738d7db','null','{}','{"strategy":"retry","task":{"text":"interrupted","system":null,"messages":[],"files":[],"requirements":"","follow_ups":[],"scope":null},"options":{},"check":{"json_schema":null,"required_fields":[],"grounded":[],"format":null,"regex":"^42$","min_length":null,"max_length":null,"python":null,"command":null,"args":[],"expect":"fix","rubric":null},"holdout":null,"budget":{"calls":null,"tokens":null,"usd":null,"seconds":null},"top_ups":[],"model":null,"tools":null,"each":[{"path":"scan.png","file":{"path":"scan.png","text":"","editable":false,"by_glob":false,"encoding":"utf-8","newline":"\n","digest":"","kind":"image","images":[{"source":"scan.png","section":"","data":"/9j/","pixels":1,"optional":false}]},"error":null,"messages":[]}],"notes":[]}');
CREATE TABLE mullwork_entries (
            run_id TEXT NOT NULL REFERENCES mullwork_runs ON DELETE CASCADE,
            key TEXT NOT NULL,
            place BIGINT NOT NULL,
            entry TEXT NOT NULL,
            PRIMARY KEY (run_id, key)
        );
INSERT INTO "mullwork_entries" VALUES('e81011a4ed46727b0d46123d','0.0.0::0',4294967296,'{"id":"0.0.0","kind":"branch","digest":"","repeat":0,"label":"scan.png","state":"done","request":{},"response":null,"spend":null,"started":0.0004,"ended":0.0257}');
INSERT INTO "mullwork_entries" VALUES('e81011a4ed46727b0d46123d','0.0.0.0.0.0::0',4294967297,'{"id":"0.0.0.0.0.0","kind":"branch","digest":"","repeat":0,"label":"attempt 1","state":"done","request":{},"response":null,"spend":null,"started":0.0049,"ended":0.0164}');
INSERT INTO "mullwork_entries" VALUES('e81011a4ed46727b0d46123d','0.0.0.0.0.0.0.0:367bb3b546d85229:0',4294967298,'{"id":"0.0.0.0.0.0.0.0","kind":"model","digest":"367bb3b546d85229","repeat":0,"label":"","state":"done","request":{"model":"fake","messages":[{"role":"user","content":"[Image: scan.png]\ncompleted","tool_calls":[]}]},"response":{"text":"41","tool_calls":[],"reasoning":"","cut_off":false,"echo":{},"model":"fake","spend":{"input_tokens":5,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"notes":[]},"spend":{"input_tokens":5,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"started":0.0054,"ended":0.0128}');
INSERT INTO "mullwork_entries" VALUES('e81011a4ed46727b0d46123d','0.0.0.0.0.0.0.1::0',4294967300,'{"id":"0.0.0.0.0.0.0.1","kind":"attempt","digest":"","repeat":0,"label":"scan.png","state":"done","request":{},"response":{"id":"0.0.0.0.0.0.0.1","label":"attempt 1","branch":"","answer":"41","reply":"41","error":null,"check_due":true,"check":{"outcome":"failed","score":0.0,"summary":"does not match the regex","feedback":"The answer does not match this regular expression: ^42$","error_type":"regex","data":{},"disputes":{}},"holdout_due":false,"holdout":null,"checked_by":["regex"],"rating":null,"critique":"","agreement":null,"data":{}},"spend":null,"started":0.0156,"ended":0.0156}');
INSERT INTO "mullwork_entries" VALUES('e81011a4ed46727b0d46123d','0.0.0.0.0.0.0.2.0:bf19d5c6e2e903ca:0',4294967301,'{"id":"0.0.0.0.0.0.0.2.0","kind":"check","digest":"bf19d5c6e2e903ca","repeat":0,"label":"regex","state":"done","request":{},"response":{"outcome":"failed","score":0.0,"summary":"does not match the regex","feedback":"The answer does not match this regular expression: ^42$","error_type":"regex","data":{},"disputes":{}},"spend":null,"started":0.0143,"ended":0.0151}');
INSERT INTO "mullwork_entries" VALUES('e81011a4ed46727b0d46123d','0.0.0.0.0.0.1::0',4294967304,'{"id":"0.0.0.0.0.0.1","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.0.0.0.0","summary":"does not match the regex","attempt":"0.0.0.0.0.0.0.1"},"spend":null,"started":0.0163,"ended":0.0163}');
INSERT INTO "mullwork_entries" VALUES('e81011a4ed46727b0d46123d','0.0.0.0.0.1::0',4294967306,'{"id":"0.0.0.0.0.1","kind":"branch","digest":"","repeat":0,"label":"attempt 2","state":"done","request":{},"response":null,"spend":null,"started":0.0166,"ended":0.0253}');
INSERT INTO "mullwork_entries" VALUES('e81011a4ed46727b0d46123d','0.0.0.0.0.1.0.0:ce973726e238836a:0',4294967307,'{"id":"0.0.0.0.0.1.0.0","kind":"model","digest":"ce973726e238836a","repeat":0,"label":"","state":"done","request":{"model":"fake","messages":[{"role":"user","content":"[Image: scan.png]\ncompleted\n\n(Try 2. Take care over the details.)","tool_calls":[]}]},"response":{"text":"42","tool_calls":[],"reasoning":"","cut_off":false,"echo":{},"model":"fake","spend":{"input_tokens":14,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"notes":[]},"spend":{"input_tokens":14,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"started":0.0175,"ended":0.0219}');
INSERT INTO "mullwork_entries" VALUES('e81011a4ed46727b0d46123d','0.0.0.0.0.1.0.1::0',4294967309,'{"id":"0.0.0.0.0.1.0.1","kind":"attempt","digest":"","repeat":0,"label":"scan.png","state":"done","request":{},"response":{"id":"0.0.0.0.0.1.0.1","label":"attempt 2","branch":"","answer":"42","reply":"42","error":null,"check_due":true,"check":{"outcome":"passed","score":1.0,"summary":"matches the regex","feedback":"","error_type":null,"data":{},"disputes":{}},"holdout_due":false,"holdout":null,"checked_by":["regex"],"rating":null,"critique":"","agreement":null,"data":{}},"spend":null,"started":0.0246,"ended":0.0246}');
INSERT INTO "mullwork_entries" VALUES('e81011a4ed46727b0d46123d','0.0.0.0.0.1.0.2.0:11e6deb26927bcb3:0',4294967310,'{"id":"0.0.0.0.0.1.0.2.0","kind":"check","digest":"11e6deb26927bcb3","repeat":0,"label":"regex","state":"done","request":{},"response":{"outcome":"passed","score":1.0,"summary":"matches the regex","feedback":"","error_type":null,"data":{},"disputes":{}},"spend":null,"started":0.0232,"ended":0.024}');
INSERT INTO "mullwork_entries" VALUES('e81011a4ed46727b0d46123d','0.0.0.0.0.1.1::0',4294967313,'{"id":"0.0.0.0.0.1.1","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.0.0.0.1","summary":"matches the regex","attempt":"0.0.0.0.0.1.0.1"},"spend":null,"started":0.0252,"ended":0.0252}');
INSERT INTO "mullwork_entries" VALUES('e81011a4ed46727b0d46123d','0.0.0.0.x.0::0',4294967315,'{"id":"0.0.0.0.x.0","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.0.0.0.1.0.1","won":true},"spend":null,"started":0.0256,"ended":0.0256}');
INSERT INTO "mullwork_entries" VALUES('e81011a4ed46727b0d46123d','0.0.0.1::0',4294967316,'{"id":"0.0.0.1","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.0","summary":"verified: matches the regex on attempt 2","outcome":"passed"},"spend":null,"started":0.0257,"ended":0.0257}');
INSERT INTO "mullwork_entries" VALUES('e81011a4ed46727b0d46123d','0.z::0',4294967318,'{"id":"0.z","kind":"order","digest":"","repeat":0,"label":"","state":"done","request":{},"response":0.026,"spend":null,"started":0.026,"ended":0.026}');
INSERT INTO "mullwork_entries" VALUES('a303ea47e7350876dd3b020a','0.0.0::0',4294967296,'{"id":"0.0.0","kind":"branch","digest":"","repeat":0,"label":"scan.png","state":"dropped","request":{},"response":null,"spend":null,"started":0.0004,"ended":0.0111}');
INSERT INTO "mullwork_entries" VALUES('a303ea47e7350876dd3b020a','0.0.0.0.0.0::0',4294967297,'{"id":"0.0.0.0.0.0","kind":"branch","digest":"","repeat":0,"label":"attempt 1","state":"done","request":{},"response":null,"spend":null,"started":0.0008,"ended":0.0099}');
INSERT INTO "mullwork_entries" VALUES('a303ea47e7350876dd3b020a','0.0.0.0.0.0.0.0:f3dbf0fa8d37924d:0',4294967298,'{"id":"0.0.0.0.0.0.0.0","kind":"model","digest":"f3dbf0fa8d37924d","repeat":0,"label":"","state":"done","request":{"model":"fake","messages":[{"role":"user","content":"[Image: scan.png]\nstopped","tool_calls":[]}]},"response":{"text":"41","tool_calls":[],"reasoning":"","cut_off":false,"echo":{},"model":"fake","spend":{"input_tokens":4,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"notes":[]},"spend":{"input_tokens":4,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"started":0.0018,"ended":0.0063}');
INSERT INTO "mullwork_entries" VALUES('a303ea47e7350876dd3b020a','0.0.0.0.0.0.0.1::0',4294967300,'{"id":"0.0.0.0.0.0.0.1","kind":"attempt","digest":"","repeat":0,"label":"scan.png","state":"done","request":{},"response":{"id":"0.0.0.0.0.0.0.1","label":"attempt 1","branch":"","answer":"41","reply":"41","error":null,"check_due":true,"check":{"outcome":"failed","score":0.0,"summary":"does not match the regex","feedback":"The answer does not match this regular expression: ^42$","error_type":"regex","data":{},"disputes":{}},"holdout_due":false,"holdout":null,"checked_by":["regex"],"rating":null,"critique":"","agreement":null,"data":{}},"spend":null,"started":0.0091,"ended":0.0091}');
INSERT INTO "mullwork_entries" VALUES('a303ea47e7350876dd3b020a','0.0.0.0.0.0.0.2.0:bf19d5c6e2e903ca:0',4294967301,'{"id":"0.0.0.0.0.0.0.2.0","kind":"check","digest":"bf19d5c6e2e903ca","repeat":0,"label":"regex","state":"done","request":{},"response":{"outcome":"failed","score":0.0,"summary":"does not match the regex","feedback":"The answer does not match this regular expression: ^42$","error_type":"regex","data":{},"disputes":{}},"spend":null,"started":0.0078,"ended":0.0085}');
INSERT INTO "mullwork_entries" VALUES('a303ea47e7350876dd3b020a','0.0.0.0.0.0.1::0',4294967304,'{"id":"0.0.0.0.0.0.1","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.0.0.0.0","summary":"does not match the regex","attempt":"0.0.0.0.0.0.0.1"},"spend":null,"started":0.0098,"ended":0.0098}');
INSERT INTO "mullwork_entries" VALUES('a303ea47e7350876dd3b020a','0.0.0.0.0.1::0',4294967306,'{"id":"0.0.0.0.0.1","kind":"branch","digest":"","repeat":0,"label":"attempt 2","state":"dropped","request":{},"response":null,"spend":null,"started":0.0101,"ended":0.011}');
INSERT INTO "mullwork_entries" VALUES('a303ea47e7350876dd3b020a','0.0.0.0.0.1.0.w0::0',4294967307,'{"id":"0.0.0.0.0.1.0.w0","kind":"branch","digest":"","repeat":0,"label":"wrap-up","state":"done","request":{},"response":null,"spend":null,"started":0.0109,"ended":0.0109}');
INSERT INTO "mullwork_entries" VALUES('a303ea47e7350876dd3b020a','0.0.0.0.x.0::0',4294967308,'{"id":"0.0.0.0.x.0","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.0.0.0.0.0.1","won":true},"spend":null,"started":0.0111,"ended":0.0111}');
INSERT INTO "mullwork_entries" VALUES('a303ea47e7350876dd3b020a','0.0.0.1::0',4294967309,'{"id":"0.0.0.1","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.0","summary":"rejected: the calls budget ran out; does not match the regex on attempt 1","outcome":"failed"},"spend":null,"started":0.0111,"ended":0.0111}');
INSERT INTO "mullwork_entries" VALUES('a303ea47e7350876dd3b020a','0.z::0',4294967311,'{"id":"0.z","kind":"order","digest":"","repeat":0,"label":"","state":"done","request":{},"response":0.0113,"spend":null,"started":0.0113,"ended":0.0113}');
INSERT INTO "mullwork_entries" VALUES('362c694f51b9de49e738d7db','0.0.0::0',4294967296,'{"id":"0.0.0","kind":"branch","digest":"","repeat":0,"label":"scan.png","state":"started","request":{},"response":null,"spend":null,"started":0.0004,"ended":null}');
INSERT INTO "mullwork_entries" VALUES('362c694f51b9de49e738d7db','0.0.0.0.0.0::0',4294967297,'{"id":"0.0.0.0.0.0","kind":"branch","digest":"","repeat":0,"label":"attempt 1","state":"done","request":{},"response":null,"spend":null,"started":0.0008,"ended":0.0095}');
INSERT INTO "mullwork_entries" VALUES('362c694f51b9de49e738d7db','0.0.0.0.0.0.0.0:0fe50d18aa5be9e5:0',4294967298,'{"id":"0.0.0.0.0.0.0.0","kind":"model","digest":"0fe50d18aa5be9e5","repeat":0,"label":"","state":"done","request":{"model":"fake","messages":[{"role":"user","content":"[Image: scan.png]\ninterrupted","tool_calls":[]}]},"response":{"text":"41","tool_calls":[],"reasoning":"","cut_off":false,"echo":{},"model":"fake","spend":{"input_tokens":5,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"notes":[]},"spend":{"input_tokens":5,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"started":0.0015,"ended":0.0062}');
INSERT INTO "mullwork_entries" VALUES('362c694f51b9de49e738d7db','0.0.0.0.0.0.0.1::0',4294967300,'{"id":"0.0.0.0.0.0.0.1","kind":"attempt","digest":"","repeat":0,"label":"scan.png","state":"done","request":{},"response":{"id":"0.0.0.0.0.0.0.1","label":"attempt 1","branch":"","answer":"41","reply":"41","error":null,"check_due":true,"check":{"outcome":"failed","score":0.0,"summary":"does not match the regex","feedback":"The answer does not match this regular expression: ^42$","error_type":"regex","data":{},"disputes":{}},"holdout_due":false,"holdout":null,"checked_by":["regex"],"rating":null,"critique":"","agreement":null,"data":{}},"spend":null,"started":0.0088,"ended":0.0088}');
INSERT INTO "mullwork_entries" VALUES('362c694f51b9de49e738d7db','0.0.0.0.0.0.0.2.0:bf19d5c6e2e903ca:0',4294967301,'{"id":"0.0.0.0.0.0.0.2.0","kind":"check","digest":"bf19d5c6e2e903ca","repeat":0,"label":"regex","state":"done","request":{},"response":{"outcome":"failed","score":0.0,"summary":"does not match the regex","feedback":"The answer does not match this regular expression: ^42$","error_type":"regex","data":{},"disputes":{}},"spend":null,"started":0.0075,"ended":0.0082}');
INSERT INTO "mullwork_entries" VALUES('362c694f51b9de49e738d7db','0.0.0.0.0.0.1::0',4294967304,'{"id":"0.0.0.0.0.0.1","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.0.0.0.0","summary":"does not match the regex","attempt":"0.0.0.0.0.0.0.1"},"spend":null,"started":0.0094,"ended":0.0094}');
INSERT INTO "mullwork_entries" VALUES('362c694f51b9de49e738d7db','0.0.0.0.0.1::0',4294967306,'{"id":"0.0.0.0.0.1","kind":"branch","digest":"","repeat":0,"label":"attempt 2","state":"started","request":{},"response":null,"spend":null,"started":0.0097,"ended":null}');
INSERT INTO "mullwork_entries" VALUES('362c694f51b9de49e738d7db','0.0.0.0.0.1.0.0:13d49cb81621ee89:0',4294967307,'{"id":"0.0.0.0.0.1.0.0","kind":"model","digest":"13d49cb81621ee89","repeat":0,"label":"","state":"started","request":{"model":"fake","messages":[{"role":"user","content":"[Image: scan.png]\ninterrupted\n\n(Try 2. Take care over the details.)","tool_calls":[]}]},"response":null,"spend":{"input_tokens":1257,"output_tokens":8192,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":true},"started":0.0104,"ended":null}');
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
INSERT INTO "mullwork_progress" VALUES('e81011a4ed46727b0d46123d',4294967296,0,'"scan.png"');
INSERT INTO "mullwork_progress" VALUES('e81011a4ed46727b0d46123d',4294967297,0,'"attempt 1"');
INSERT INTO "mullwork_progress" VALUES('e81011a4ed46727b0d46123d',4294967298,0,'"scan.png, attempt 1: does not match the regex"');
INSERT INTO "mullwork_progress" VALUES('e81011a4ed46727b0d46123d',4294967299,0,'"attempt 2"');
INSERT INTO "mullwork_progress" VALUES('e81011a4ed46727b0d46123d',4294967300,0,'"scan.png, attempt 2: matches the regex"');
INSERT INTO "mullwork_progress" VALUES('a303ea47e7350876dd3b020a',4294967296,0,'"scan.png"');
INSERT INTO "mullwork_progress" VALUES('a303ea47e7350876dd3b020a',4294967297,0,'"attempt 1"');
INSERT INTO "mullwork_progress" VALUES('a303ea47e7350876dd3b020a',4294967298,0,'"scan.png, attempt 1: does not match the regex"');
INSERT INTO "mullwork_progress" VALUES('a303ea47e7350876dd3b020a',4294967299,0,'"attempt 2"');
INSERT INTO "mullwork_progress" VALUES('a303ea47e7350876dd3b020a',4294967300,0,'"wrap-up"');
INSERT INTO "mullwork_progress" VALUES('362c694f51b9de49e738d7db',4294967296,0,'"scan.png"');
INSERT INTO "mullwork_progress" VALUES('362c694f51b9de49e738d7db',4294967297,0,'"attempt 1"');
INSERT INTO "mullwork_progress" VALUES('362c694f51b9de49e738d7db',4294967298,0,'"scan.png, attempt 1: does not match the regex"');
INSERT INTO "mullwork_progress" VALUES('362c694f51b9de49e738d7db',4294967299,0,'"attempt 2"');
CREATE TABLE mullwork_results (
            run_id TEXT PRIMARY KEY REFERENCES mullwork_runs ON DELETE CASCADE,
            result TEXT NOT NULL
        );
INSERT INTO "mullwork_results" VALUES('e81011a4ed46727b0d46123d','{"run_id":"e81011a4ed46727b0d46123d","status":"completed","verdict":"verified","checked_by":["regex"],"answer":"{\"file\": \"scan.png\", \"verdict\": \"verified\", \"answer\": \"42\", \"detail\": \"matches the regex on attempt 2\", \"checked_by\": [\"regex\"]}","truncated":false,"detail":"1 files: 1 verified","usage":{"calls":2,"input_tokens":19,"output_tokens":2,"usd":null,"seconds":0.03,"cached_tokens":0,"cache_write_tokens":0,"estimated":false},"trace":["scan.png: verified: matches the regex on attempt 2","  attempt 1: does not match the regex","  attempt 2: matches the regex"],"trace_uri":"mullwork://runs/e81011a4ed46727b0d46123d/trace","notes":[],"data":{"counts":{"verified":1},"items":[{"file":"scan.png","verdict":"verified","answer":"42","detail":"matches the regex on attempt 2","checked_by":["regex"]}]}}');
INSERT INTO "mullwork_results" VALUES('a303ea47e7350876dd3b020a','{"run_id":"a303ea47e7350876dd3b020a","status":"stopped","verdict":"rejected","checked_by":["regex"],"answer":"{\"file\": \"scan.png\", \"verdict\": \"rejected\", \"answer\": \"41\", \"detail\": \"the calls budget ran out; does not match the regex on attempt 1\", \"checked_by\": [\"regex\"]}","truncated":false,"detail":"the calls budget ran out; 1 files: 1 rejected","usage":{"calls":1,"input_tokens":4,"output_tokens":1,"usd":null,"seconds":0.01,"cached_tokens":0,"cache_write_tokens":0,"estimated":false},"trace":["scan.png: rejected: the calls budget ran out; does not match the regex on attempt 1","  attempt 1: does not match the regex"],"trace_uri":"mullwork://runs/a303ea47e7350876dd3b020a/trace","notes":[],"data":{"counts":{"rejected":1},"problems":[{"file":"scan.png","verdict":"rejected","detail":"the calls budget ran out; does not match the regex on attempt 1"}],"items":[{"file":"scan.png","verdict":"rejected","answer":"41","detail":"the calls budget ran out; does not match the regex on attempt 1","checked_by":["regex"]}]}}');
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
INSERT INTO "mullwork_runs" VALUES('e81011a4ed46727b0d46123d','','789727bd57c9f7ee5048c27212e934a45542cff9b35af15b5fcd950553f53b0a','completed',NULL,2,0,1,0,0,NULL,NULL,0.0,21,1.79861317582511854177e+09,1.79861317585540556908e+09,'{"strategy":"retry","task":"completed","verdict":"verified","usage":{"calls":2,"input_tokens":19,"output_tokens":2,"usd":null,"seconds":0.03,"cached_tokens":0,"cache_write_tokens":0,"estimated":false}}');
INSERT INTO "mullwork_runs" VALUES('a303ea47e7350876dd3b020a','','86e1db74d1b2dfb42c70f739e631f382a7760a5d6f693ea5872c02b4f102f981','stopped',NULL,2,0,1,0,0,NULL,NULL,0.0,5,1.79861317585908532142e+09,1.79861317587391138076e+09,'{"strategy":"retry","task":"stopped","verdict":"rejected","usage":{"calls":1,"input_tokens":4,"output_tokens":1,"usd":null,"seconds":0.01,"cached_tokens":0,"cache_write_tokens":0,"estimated":false}}');
INSERT INTO "mullwork_runs" VALUES('362c694f51b9de49e738d7db','','8570803aee49aef26dbdf7189126a08aec215aefaf2f24be7a4471cbbcde95f4','running','9962bd44aeb0d9bdec564e4c',1,0,1,0,0,NULL,NULL,0.0,0,1.79861317587790775301e+09,1.79861317587815403937e+09,'{"strategy":"retry","task":"interrupted"}');
CREATE TABLE mullwork_spending (
            caller TEXT NOT NULL,
            at DOUBLE PRECISION NOT NULL,
            usd DOUBLE PRECISION NOT NULL,
            tokens BIGINT NOT NULL
        );
INSERT INTO "mullwork_spending" VALUES('',1.79861317585507726668e+09,0.0,21);
INSERT INTO "mullwork_spending" VALUES('',1.79861317587372064588e+09,0.0,5);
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
