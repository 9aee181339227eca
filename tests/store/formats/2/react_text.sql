BEGIN TRANSACTION;
CREATE TABLE mullwork_calls (
            run_id TEXT PRIMARY KEY REFERENCES mullwork_runs ON DELETE CASCADE,
            workspace TEXT NOT NULL,
            arguments TEXT NOT NULL,
            job TEXT NOT NULL
        );
INSERT INTO "mullwork_calls" VALUES('a1091a948c3d971e5d78ddee','null','{}','{"strategy":"react","task":{"text":"completed","system":null,"messages":[],"files":[],"requirements":"","follow_ups":[],"scope":null},"options":{"protocol":"text"},"check":{"json_schema":null,"required_fields":[],"grounded":[],"format":null,"regex":"^42$","min_length":null,"max_length":null,"python":null,"command":null,"args":[],"expect":"fix","rubric":null},"holdout":null,"budget":{"calls":null,"tokens":null,"usd":null,"seconds":null},"top_ups":[],"model":null,"tools":["calculator"],"each":[],"notes":[]}');
INSERT INTO "mullwork_calls" VALUES('77ae3d5611cf5cb16ef4724e','null','{}','{"strategy":"react","task":{"text":"stopped","system":null,"messages":[],"files":[],"requirements":"","follow_ups":[],"scope":null},"options":{"protocol":"text"},"check":{"json_schema":null,"required_fields":[],"grounded":[],"format":null,"regex":"^42$","min_length":null,"max_length":null,"python":null,"command":null,"args":[],"expect":"fix","rubric":null},"holdout":null,"budget":{"calls":1,"tokens":null,"usd":null,"seconds":null},"top_ups":[],"model":null,"tools":["calculator"],"each":[],"notes":[]}');
INSERT INTO "mullwork_calls" VALUES('1f86bdba7862734c427efbff','null','{}','{"strategy":"react","task":{"text":"interrupted","system":null,"messages":[],"files":[],"requirements":"","follow_ups":[],"scope":null},"options":{"protocol":"text"},"check":{"json_schema":null,"required_fields":[],"grounded":[],"format":null,"regex":"^42$","min_length":null,"max_length":null,"python":null,"command":null,"args":[],"expect":"fix","rubric":null},"holdout":null,"budget":{"calls":null,"tokens":null,"usd":null,"seconds":null},"top_ups":[],"model":null,"tools":["calculator"],"each":[],"notes":[]}');
CREATE TABLE mullwork_entries (
            run_id TEXT NOT NULL REFERENCES mullwork_runs ON DELETE CASCADE,
            key TEXT NOT NULL,
            place BIGINT NOT NULL,
            entry TEXT NOT NULL,
            PRIMARY KEY (run_id, key)
        );
INSERT INTO "mullwork_entries" VALUES('a1091a948c3d971e5d78ddee','0.0.0:9d54a8b2e72b6564:0',4294967296,'{"id":"0.0.0","kind":"model","digest":"9d54a8b2e72b6564","repeat":0,"label":"","state":"done","request":{"model":"fake","messages":[{"role":"system","content":"You can use these tools:\n- calculator: Work out arithmetic exactly, such as (12.5 + 3) * 2**10 / 7 or sqrt(2). Parameters: {\"expression\": {\"type\": \"string\"}}\n\nTo use a tool, reply with one call in this form, and nothing after it:\n<TOOL_CALL name=\"calculator\"><PARAMS><PARAM name=\"expression\">\u2026</PARAM></PARAMS></TOOL_CALL>\nYou will be sent the result. Never write a result yourself. When you know the answer, reply with it in plain words.","tool_calls":[]},{"role":"user","content":"completed","tool_calls":[]}]},"response":{"text":"<TOOL_CALL name=\"calculator\"><PARAMS><PARAM name=\"expression\">6 * 7</PARAM></PARAMS></TOOL_CALL>","tool_calls":[],"reasoning":"","cut_off":false,"echo":{},"model":"fake","spend":{"input_tokens":113,"output_tokens":24,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"notes":[]},"spend":{"input_tokens":113,"output_tokens":24,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"started":0.0035,"ended":0.0079}');
INSERT INTO "mullwork_entries" VALUES('a1091a948c3d971e5d78ddee','0.0.1:66bfe15a7e37cd9d:0',4294967298,'{"id":"0.0.1","kind":"tool","digest":"66bfe15a7e37cd9d","repeat":0,"label":"calculator","state":"done","request":{"arguments":{"expression":"6 * 7"}},"response":{"text":"42","failed":false},"spend":null,"started":0.0085,"ended":0.0095}');
INSERT INTO "mullwork_entries" VALUES('a1091a948c3d971e5d78ddee','0.0.2:f450eae11f1e74d0:0',4294967300,'{"id":"0.0.2","kind":"model","digest":"f450eae11f1e74d0","repeat":0,"label":"","state":"done","request":{"model":"fake","messages":[{"role":"system","content":"You can use these tools:\n- calculator: Work out arithmetic exactly, such as (12.5 + 3) * 2**10 / 7 or sqrt(2). Parameters: {\"expression\": {\"type\": \"string\"}}\n\nTo use a tool, reply with one call in this form, and nothing after it:\n<TOOL_CALL name=\"calculator\"><PARAMS><PARAM name=\"expression\">\u2026</PARAM></PARAMS></TOOL_CALL>\nYou will be sent the result. Never write a result yourself. When you know the answer, reply with it in plain words.","tool_calls":[]},{"role":"user","content":"completed","tool_calls":[]},{"role":"assistant","content":"<TOOL_CALL name=\"calculator\"><PARAMS><PARAM name=\"expression\">6 * 7</PARAM></PARAMS></TOOL_CALL>","tool_calls":[]},{"role":"user","content":"<TOOL_RESULT name=\"calculator\">42</TOOL_RESULT>\nThat is the result of your call. If it is enough, now answer the task in plain words, with no tags.","tool_calls":[]}]},"response":{"text":"42","tool_calls":[],"reasoning":"","cut_off":false,"echo":{},"model":"fake","spend":{"input_tokens":174,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"notes":[]},"spend":{"input_tokens":174,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"started":0.0106,"ended":0.0128}');
INSERT INTO "mullwork_entries" VALUES('a1091a948c3d971e5d78ddee','0.0.3::0',4294967302,'{"id":"0.0.3","kind":"attempt","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"id":"0.0.3","label":"","branch":"","answer":"42","reply":"42","error":null,"check_due":true,"check":{"outcome":"passed","score":1.0,"summary":"matches the regex","feedback":"","error_type":null,"data":{},"disputes":{}},"holdout_due":false,"holdout":null,"checked_by":["regex"],"rating":null,"critique":"","agreement":null,"data":{}},"spend":null,"started":0.0145,"ended":0.0145}');
INSERT INTO "mullwork_entries" VALUES('a1091a948c3d971e5d78ddee','0.0.4.0:11e6deb26927bcb3:0',4294967303,'{"id":"0.0.4.0","kind":"check","digest":"11e6deb26927bcb3","repeat":0,"label":"regex","state":"done","request":{},"response":{"outcome":"passed","score":1.0,"summary":"matches the regex","feedback":"","error_type":null,"data":{},"disputes":{}},"spend":null,"started":0.0137,"ended":0.0141}');
INSERT INTO "mullwork_entries" VALUES('a1091a948c3d971e5d78ddee','0.x.0::0',4294967306,'{"id":"0.x.0","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.3","won":true},"spend":null,"started":0.0149,"ended":0.0149}');
INSERT INTO "mullwork_entries" VALUES('a1091a948c3d971e5d78ddee','0.z::0',4294967307,'{"id":"0.z","kind":"order","digest":"","repeat":0,"label":"","state":"done","request":{},"response":0.015,"spend":null,"started":0.015,"ended":0.015}');
INSERT INTO "mullwork_entries" VALUES('77ae3d5611cf5cb16ef4724e','0.0.w0::0',4294967296,'{"id":"0.0.w0","kind":"branch","digest":"","repeat":0,"label":"wrap-up","state":"done","request":{},"response":null,"spend":null,"started":0.0016,"ended":0.0061}');
INSERT INTO "mullwork_entries" VALUES('77ae3d5611cf5cb16ef4724e','0.0.w0.0:a70b962570732714:0',4294967297,'{"id":"0.0.w0.0","kind":"model","digest":"a70b962570732714","repeat":0,"label":"answer","state":"done","request":{"model":"fake","messages":[{"role":"user","content":"stopped","tool_calls":[]},{"role":"user","content":"No more tool calls or steps are possible. Give your final answer to the task now, from what you have.","tool_calls":[]}]},"response":{"text":"41","tool_calls":[],"reasoning":"","cut_off":false,"echo":{},"model":"fake","spend":{"input_tokens":28,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"notes":[]},"spend":{"input_tokens":28,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"started":0.0019,"ended":0.0041}');
INSERT INTO "mullwork_entries" VALUES('77ae3d5611cf5cb16ef4724e','0.0.w0.1::0',4294967299,'{"id":"0.0.w0.1","kind":"attempt","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"id":"0.0.w0.1","label":"wrap-up","branch":"","answer":"41","reply":"41","error":null,"check_due":true,"check":{"outcome":"failed","score":0.0,"summary":"does not match the regex","feedback":"The answer does not match this regular expression: ^42$","error_type":"regex","data":{},"disputes":{}},"holdout_due":false,"holdout":null,"checked_by":["regex"],"rating":null,"critique":"","agreement":null,"data":{}},"spend":null,"started":0.0057,"ended":0.0057}');
INSERT INTO "mullwork_entries" VALUES('77ae3d5611cf5cb16ef4724e','0.0.w0.2.0:bf19d5c6e2e903ca:0',4294967300,'{"id":"0.0.w0.2.0","kind":"check","digest":"bf19d5c6e2e903ca","repeat":0,"label":"regex","state":"done","request":{},"response":{"outcome":"failed","score":0.0,"summary":"does not match the regex","feedback":"The answer does not match this regular expression: ^42$","error_type":"regex","data":{},"disputes":{}},"spend":null,"started":0.0049,"ended":0.0053}');
INSERT INTO "mullwork_entries" VALUES('77ae3d5611cf5cb16ef4724e','0.0.w0.3::0',4294967303,'{"id":"0.0.w0.3","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.w0","summary":"does not match the regex","attempt":"0.0.w0.1"},"spend":null,"started":0.0061,"ended":0.0061}');
INSERT INTO "mullwork_entries" VALUES('77ae3d5611cf5cb16ef4724e','0.x.0::0',4294967305,'{"id":"0.x.0","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.w0.1","won":true},"spend":null,"started":0.0062,"ended":0.0062}');
INSERT INTO "mullwork_entries" VALUES('77ae3d5611cf5cb16ef4724e','0.z::0',4294967306,'{"id":"0.z","kind":"order","digest":"","repeat":0,"label":"","state":"done","request":{},"response":0.0062,"spend":null,"started":0.0062,"ended":0.0062}');
INSERT INTO "mullwork_entries" VALUES('1f86bdba7862734c427efbff','0.0.0:e2b79888f735c44d:0',4294967296,'{"id":"0.0.0","kind":"model","digest":"e2b79888f735c44d","repeat":0,"label":"","state":"done","request":{"model":"fake","messages":[{"role":"system","content":"You can use these tools:\n- calculator: Work out arithmetic exactly, such as (12.5 + 3) * 2**10 / 7 or sqrt(2). Parameters: {\"expression\": {\"type\": \"string\"}}\n\nTo use a tool, reply with one call in this form, and nothing after it:\n<TOOL_CALL name=\"calculator\"><PARAMS><PARAM name=\"expression\">\u2026</PARAM></PARAMS></TOOL_CALL>\nYou will be sent the result. Never write a result yourself. When you know the answer, reply with it in plain words.","tool_calls":[]},{"role":"user","content":"interrupted","tool_calls":[]}]},"response":{"text":"<TOOL_CALL name=\"calculator\"><PARAMS><PARAM name=\"expression\">6 * 7</PARAM></PARAMS></TOOL_CALL>","tool_calls":[],"reasoning":"","cut_off":false,"echo":{},"model":"fake","spend":{"input_tokens":113,"output_tokens":24,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"notes":[]},"spend":{"input_tokens":113,"output_tokens":24,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"started":0.0013,"ended":0.0037}');
INSERT INTO "mullwork_entries" VALUES('1f86bdba7862734c427efbff','0.0.1:66bfe15a7e37cd9d:0',4294967298,'{"id":"0.0.1","kind":"tool","digest":"66bfe15a7e37cd9d","repeat":0,"label":"calculator","state":"done","request":{"arguments":{"expression":"6 * 7"}},"response":{"text":"42","failed":false},"spend":null,"started":0.0043,"ended":0.0052}');
INSERT INTO "mullwork_entries" VALUES('1f86bdba7862734c427efbff','0.0.2:0e69902c9bd78b68:0',4294967300,'{"id":"0.0.2","kind":"model","digest":"0e69902c9bd78b68","repeat":0,"label":"","state":"started","request":{"model":"fake","messages":[{"role":"system","content":"You can use these tools:\n- calculator: Work out arithmetic exactly, such as (12.5 + 3) * 2**10 / 7 or sqrt(2). Parameters: {\"expression\": {\"type\": \"string\"}}\n\nTo use a tool, reply with one call in this form, and nothing after it:\n<TOOL_CALL name=\"calculator\"><PARAMS><PARAM name=\"expression\">\u2026</PARAM></PARAMS></TOOL_CALL>\nYou will be sent the result. Never write a result yourself. When you know the answer, reply with it in plain words.","tool_calls":[]},{"role":"user","content":"interrupted","tool_calls":[]},{"role":"assistant","content":"<TOOL_CALL name=\"calculator\"><PARAMS><PARAM name=\"expression\">6 * 7</PARAM></PARAMS></TOOL_CALL>","tool_calls":[]},{"role":"user","content":"<TOOL_RESULT name=\"calculator\">42</TOOL_RESULT>\nThat is the result of your call. If it is enough, now answer the task in plain words, with no tags.","tool_calls":[]}]},"response":null,"spend":{"input_tokens":298,"output_tokens":8192,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":true},"started":0.0059,"ended":null}');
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
INSERT INTO "mullwork_progress" VALUES('a1091a948c3d971e5d78ddee',4294967296,0,'"calculator"');
INSERT INTO "mullwork_progress" VALUES('a1091a948c3d971e5d78ddee',4294967297,0,'"answer: matches the regex"');
INSERT INTO "mullwork_progress" VALUES('77ae3d5611cf5cb16ef4724e',4294967296,0,'"wrap-up"');
INSERT INTO "mullwork_progress" VALUES('77ae3d5611cf5cb16ef4724e',4294967297,0,'"wrap-up: does not match the regex"');
INSERT INTO "mullwork_progress" VALUES('1f86bdba7862734c427efbff',4294967296,0,'"calculator"');
CREATE TABLE mullwork_results (
            run_id TEXT PRIMARY KEY REFERENCES mullwork_runs ON DELETE CASCADE,
            result TEXT NOT NULL
        );
INSERT INTO "mullwork_results" VALUES('a1091a948c3d971e5d78ddee','{"run_id":"a1091a948c3d971e5d78ddee","status":"completed","verdict":"verified","checked_by":["regex"],"answer":"42","truncated":false,"detail":"matches the regex","usage":{"calls":2,"input_tokens":287,"output_tokens":25,"usd":null,"seconds":0.01,"cached_tokens":0,"cache_write_tokens":0,"estimated":false},"trace":["calculator: 42"],"trace_uri":"mullwork://runs/a1091a948c3d971e5d78ddee/trace","notes":[],"data":{}}');
INSERT INTO "mullwork_results" VALUES('77ae3d5611cf5cb16ef4724e','{"run_id":"77ae3d5611cf5cb16ef4724e","status":"stopped","verdict":"rejected","checked_by":["regex"],"answer":"41","truncated":false,"detail":"the calls budget ran out; does not match the regex on wrap-up","usage":{"calls":1,"input_tokens":28,"output_tokens":1,"usd":null,"seconds":0.01,"cached_tokens":0,"cache_write_tokens":0,"estimated":false},"trace":["wrap-up: does not match the regex"],"trace_uri":"mullwork://runs/77ae3d5611cf5cb16ef4724e/trace","notes":[],"data":{}}');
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
INSERT INTO "mullwork_runs" VALUES('a1091a948c3d971e5d78ddee','','ad488b5bfb1a4f1ab492581ef4b92c5ecea84fe2c4b2c58d6306c80ba534e1ce','completed',NULL,2,0,1,0,0,NULL,NULL,0.0,312,1.79855665160040926933e+09,1.7985566516184103489e+09,'{"strategy":"react","task":"completed","verdict":"verified","usage":{"calls":2,"input_tokens":287,"output_tokens":25,"usd":null,"seconds":0.01,"cached_tokens":0,"cache_write_tokens":0,"estimated":false}}');
INSERT INTO "mullwork_runs" VALUES('77ae3d5611cf5cb16ef4724e','','aca3b3c18d94743101ca34ded79a94c5c0670a740a8a30915ecccfe31f972e09','stopped',NULL,2,0,1,0,0,NULL,NULL,0.0,29,1.79855665162063312534e+09,1.79855665162919330602e+09,'{"strategy":"react","task":"stopped","verdict":"rejected","usage":{"calls":1,"input_tokens":28,"output_tokens":1,"usd":null,"seconds":0.01,"cached_tokens":0,"cache_write_tokens":0,"estimated":false}}');
INSERT INTO "mullwork_runs" VALUES('1f86bdba7862734c427efbff','','8ecf3992ddd4e2b6b5db0a468105bf29d8ed7e8a09b37b30dcef790755d76898','running','8d45fff28eaa46f3d425f921',1,0,1,0,0,NULL,NULL,0.0,0,1.79855665163126659392e+09,1.79855665163138246534e+09,'{"strategy":"react","task":"interrupted"}');
CREATE TABLE mullwork_spending (
            caller TEXT NOT NULL,
            at DOUBLE PRECISION NOT NULL,
            usd DOUBLE PRECISION NOT NULL,
            tokens BIGINT NOT NULL
        );
INSERT INTO "mullwork_spending" VALUES('',1.7985566516182520389e+09,0.0,312);
INSERT INTO "mullwork_spending" VALUES('',1.79855665162911319736e+09,0.0,29);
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
