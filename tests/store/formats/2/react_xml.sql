BEGIN TRANSACTION;
CREATE TABLE mullwork_calls (
            run_id TEXT PRIMARY KEY REFERENCES mullwork_runs ON DELETE CASCADE,
            workspace TEXT NOT NULL,
            arguments TEXT NOT NULL,
            job TEXT NOT NULL
        );
INSERT INTO "mullwork_calls" VALUES('a092a96ef969af5248a03d45','null','{}','{"strategy":"react","task":{"text":"completed","system":null,"messages":[],"files":[],"requirements":"","follow_ups":[],"scope":null},"options":{"protocol":"xml"},"check":{"json_schema":null,"required_fields":[],"grounded":[],"format":null,"regex":"^42$","min_length":null,"max_length":null,"python":null,"command":null,"args":[],"expect":"fix","rubric":null},"holdout":null,"budget":{"calls":null,"tokens":null,"usd":null,"seconds":null},"top_ups":[],"model":null,"tools":["calculator"],"each":[],"notes":[]}');
INSERT INTO "mullwork_calls" VALUES('47528e3451ac1a9566d44054','null','{}','{"strategy":"react","task":{"text":"stopped","system":null,"messages":[],"files":[],"requirements":"","follow_ups":[],"scope":null},"options":{"protocol":"xml"},"check":{"json_schema":null,"required_fields":[],"grounded":[],"format":null,"regex":"^42$","min_length":null,"max_length":null,"python":null,"command":null,"args":[],"expect":"fix","rubric":null},"holdout":null,"budget":{"calls":1,"tokens":null,"usd":null,"seconds":null},"top_ups":[],"model":null,"tools":["calculator"],"each":[],"notes":[]}');
INSERT INTO "mullwork_calls" VALUES('7746512089a1de08d8273d6e','null','{}','{"strategy":"react","task":{"text":"interrupted","system":null,"messages":[],"files":[],"requirements":"","follow_ups":[],"scope":null},"options":{"protocol":"xml"},"check":{"json_schema":null,"required_fields":[],"grounded":[],"format":null,"regex":"^42$","min_length":null,"max_length":null,"python":null,"command":null,"args":[],"expect":"fix","rubric":null},"holdout":null,"budget":{"calls":null,"tokens":null,"usd":null,"seconds":null},"top_ups":[],"model":null,"tools":["calculator"],"each":[],"notes":[]}');
CREATE TABLE mullwork_entries (
            run_id TEXT NOT NULL REFERENCES mullwork_runs ON DELETE CASCADE,
            key TEXT NOT NULL,
            place BIGINT NOT NULL,
            entry TEXT NOT NULL,
            PRIMARY KEY (run_id, key)
        );
INSERT INTO "mullwork_entries" VALUES('a092a96ef969af5248a03d45','0.0.0:b83d0f574a09b9f6:0',4294967296,'{"id":"0.0.0","kind":"model","digest":"b83d0f574a09b9f6","repeat":0,"label":"","state":"done","request":{"model":"fake","messages":[{"role":"user","content":"completed","tool_calls":[]}]},"response":{"text":"","tool_calls":[{"name":"calculator","arguments":{"expression":"6 * 7"},"id":"c00010000","error":null,"echo":{}}],"reasoning":"","cut_off":false,"echo":{},"model":"fake","spend":{"input_tokens":3,"output_tokens":9,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"notes":[]},"spend":{"input_tokens":3,"output_tokens":9,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"started":0.0015,"ended":0.0067}');
INSERT INTO "mullwork_entries" VALUES('a092a96ef969af5248a03d45','0.0.1:66bfe15a7e37cd9d:0',4294967298,'{"id":"0.0.1","kind":"tool","digest":"66bfe15a7e37cd9d","repeat":0,"label":"calculator","state":"done","request":{"arguments":{"expression":"6 * 7"}},"response":{"text":"42","failed":false},"spend":null,"started":0.0071,"ended":0.0081}');
INSERT INTO "mullwork_entries" VALUES('a092a96ef969af5248a03d45','0.0.2:f4d2d3cb64018f36:0',4294967300,'{"id":"0.0.2","kind":"model","digest":"f4d2d3cb64018f36","repeat":0,"label":"","state":"done","request":{"model":"fake","messages":[{"role":"user","content":"completed","tool_calls":[]},{"role":"assistant","content":"<TOOL_CALL name=\"calculator\"><PARAMS><PARAM name=\"expression\">6 * 7</PARAM></PARAMS></TOOL_CALL>","tool_calls":[]},{"role":"user","content":"<TOOL_RESULT name=\"calculator\">42</TOOL_RESULT>","tool_calls":[]}]},"response":{"text":"42","tool_calls":[],"reasoning":"","cut_off":false,"echo":{},"model":"fake","spend":{"input_tokens":39,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"notes":[]},"spend":{"input_tokens":39,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"started":0.011,"ended":0.0133}');
INSERT INTO "mullwork_entries" VALUES('a092a96ef969af5248a03d45','0.0.3::0',4294967302,'{"id":"0.0.3","kind":"attempt","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"id":"0.0.3","label":"","branch":"","answer":"42","reply":"42","error":null,"check_due":true,"check":{"outcome":"passed","score":1.0,"summary":"matches the regex","feedback":"","error_type":null,"data":{},"disputes":{}},"holdout_due":false,"holdout":null,"checked_by":["regex"],"rating":null,"critique":"","agreement":null,"data":{}},"spend":null,"started":0.015,"ended":0.015}');
INSERT INTO "mullwork_entries" VALUES('a092a96ef969af5248a03d45','0.0.4.0:11e6deb26927bcb3:0',4294967303,'{"id":"0.0.4.0","kind":"check","digest":"11e6deb26927bcb3","repeat":0,"label":"regex","state":"done","request":{},"response":{"outcome":"passed","score":1.0,"summary":"matches the regex","feedback":"","error_type":null,"data":{},"disputes":{}},"spend":null,"started":0.0142,"ended":0.0147}');
INSERT INTO "mullwork_entries" VALUES('a092a96ef969af5248a03d45','0.x.0::0',4294967306,'{"id":"0.x.0","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.3","won":true},"spend":null,"started":0.0155,"ended":0.0155}');
INSERT INTO "mullwork_entries" VALUES('a092a96ef969af5248a03d45','0.z::0',4294967307,'{"id":"0.z","kind":"order","digest":"","repeat":0,"label":"","state":"done","request":{},"response":0.0155,"spend":null,"started":0.0155,"ended":0.0155}');
INSERT INTO "mullwork_entries" VALUES('47528e3451ac1a9566d44054','0.0.w0::0',4294967296,'{"id":"0.0.w0","kind":"branch","digest":"","repeat":0,"label":"wrap-up","state":"done","request":{},"response":null,"spend":null,"started":0.0016,"ended":0.0062}');
INSERT INTO "mullwork_entries" VALUES('47528e3451ac1a9566d44054','0.0.w0.0:a70b962570732714:0',4294967297,'{"id":"0.0.w0.0","kind":"model","digest":"a70b962570732714","repeat":0,"label":"answer","state":"done","request":{"model":"fake","messages":[{"role":"user","content":"stopped","tool_calls":[]},{"role":"user","content":"No more tool calls or steps are possible. Give your final answer to the task now, from what you have.","tool_calls":[]}]},"response":{"text":"41","tool_calls":[],"reasoning":"","cut_off":false,"echo":{},"model":"fake","spend":{"input_tokens":28,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"notes":[]},"spend":{"input_tokens":28,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"started":0.0019,"ended":0.0042}');
INSERT INTO "mullwork_entries" VALUES('47528e3451ac1a9566d44054','0.0.w0.1::0',4294967299,'{"id":"0.0.w0.1","kind":"attempt","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"id":"0.0.w0.1","label":"wrap-up","branch":"","answer":"41","reply":"41","error":null,"check_due":true,"check":{"outcome":"failed","score":0.0,"summary":"does not match the regex","feedback":"The answer does not match this regular expression: ^42$","error_type":"regex","data":{},"disputes":{}},"holdout_due":false,"holdout":null,"checked_by":["regex"],"rating":null,"critique":"","agreement":null,"data":{}},"spend":null,"started":0.0058,"ended":0.0058}');
INSERT INTO "mullwork_entries" VALUES('47528e3451ac1a9566d44054','0.0.w0.2.0:bf19d5c6e2e903ca:0',4294967300,'{"id":"0.0.w0.2.0","kind":"check","digest":"bf19d5c6e2e903ca","repeat":0,"label":"regex","state":"done","request":{},"response":{"outcome":"failed","score":0.0,"summary":"does not match the regex","feedback":"The answer does not match this regular expression: ^42$","error_type":"regex","data":{},"disputes":{}},"spend":null,"started":0.005,"ended":0.0054}');
INSERT INTO "mullwork_entries" VALUES('47528e3451ac1a9566d44054','0.0.w0.3::0',4294967303,'{"id":"0.0.w0.3","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.w0","summary":"does not match the regex","attempt":"0.0.w0.1"},"spend":null,"started":0.0062,"ended":0.0062}');
INSERT INTO "mullwork_entries" VALUES('47528e3451ac1a9566d44054','0.x.0::0',4294967305,'{"id":"0.x.0","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.w0.1","won":true},"spend":null,"started":0.0063,"ended":0.0063}');
INSERT INTO "mullwork_entries" VALUES('47528e3451ac1a9566d44054','0.z::0',4294967306,'{"id":"0.z","kind":"order","digest":"","repeat":0,"label":"","state":"done","request":{},"response":0.0063,"spend":null,"started":0.0063,"ended":0.0063}');
INSERT INTO "mullwork_entries" VALUES('7746512089a1de08d8273d6e','0.0.0:d422c3ba5cf40162:0',4294967296,'{"id":"0.0.0","kind":"model","digest":"d422c3ba5cf40162","repeat":0,"label":"","state":"done","request":{"model":"fake","messages":[{"role":"user","content":"interrupted","tool_calls":[]}]},"response":{"text":"","tool_calls":[{"name":"calculator","arguments":{"expression":"6 * 7"},"id":"c00010000","error":null,"echo":{}}],"reasoning":"","cut_off":false,"echo":{},"model":"fake","spend":{"input_tokens":3,"output_tokens":9,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"notes":[]},"spend":{"input_tokens":3,"output_tokens":9,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"started":0.0014,"ended":0.0039}');
INSERT INTO "mullwork_entries" VALUES('7746512089a1de08d8273d6e','0.0.1:66bfe15a7e37cd9d:0',4294967298,'{"id":"0.0.1","kind":"tool","digest":"66bfe15a7e37cd9d","repeat":0,"label":"calculator","state":"done","request":{"arguments":{"expression":"6 * 7"}},"response":{"text":"42","failed":false},"spend":null,"started":0.0043,"ended":0.0052}');
INSERT INTO "mullwork_entries" VALUES('7746512089a1de08d8273d6e','0.0.2:6584b1254e0bae67:0',4294967300,'{"id":"0.0.2","kind":"model","digest":"6584b1254e0bae67","repeat":0,"label":"","state":"started","request":{"model":"fake","messages":[{"role":"user","content":"interrupted","tool_calls":[]},{"role":"assistant","content":"<TOOL_CALL name=\"calculator\"><PARAMS><PARAM name=\"expression\">6 * 7</PARAM></PARAMS></TOOL_CALL>","tool_calls":[]},{"role":"user","content":"<TOOL_RESULT name=\"calculator\">42</TOOL_RESULT>","tool_calls":[]}]},"response":null,"spend":{"input_tokens":195,"output_tokens":8192,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":true},"started":0.006,"ended":null}');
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
INSERT INTO "mullwork_progress" VALUES('a092a96ef969af5248a03d45',4294967296,0,'"calculator"');
INSERT INTO "mullwork_progress" VALUES('a092a96ef969af5248a03d45',4294967297,0,'"answer: matches the regex"');
INSERT INTO "mullwork_progress" VALUES('47528e3451ac1a9566d44054',4294967296,0,'"wrap-up"');
INSERT INTO "mullwork_progress" VALUES('47528e3451ac1a9566d44054',4294967297,0,'"wrap-up: does not match the regex"');
INSERT INTO "mullwork_progress" VALUES('7746512089a1de08d8273d6e',4294967296,0,'"calculator"');
CREATE TABLE mullwork_results (
            run_id TEXT PRIMARY KEY REFERENCES mullwork_runs ON DELETE CASCADE,
            result TEXT NOT NULL
        );
INSERT INTO "mullwork_results" VALUES('a092a96ef969af5248a03d45','{"run_id":"a092a96ef969af5248a03d45","status":"completed","verdict":"verified","checked_by":["regex"],"answer":"42","truncated":false,"detail":"matches the regex","usage":{"calls":2,"input_tokens":42,"output_tokens":10,"usd":null,"seconds":0.02,"cached_tokens":0,"cache_write_tokens":0,"estimated":false},"trace":["calculator: 42"],"trace_uri":"mullwork://runs/a092a96ef969af5248a03d45/trace","notes":[],"data":{}}');
INSERT INTO "mullwork_results" VALUES('47528e3451ac1a9566d44054','{"run_id":"47528e3451ac1a9566d44054","status":"stopped","verdict":"rejected","checked_by":["regex"],"answer":"41","truncated":false,"detail":"the calls budget ran out; does not match the regex on wrap-up","usage":{"calls":1,"input_tokens":28,"output_tokens":1,"usd":null,"seconds":0.01,"cached_tokens":0,"cache_write_tokens":0,"estimated":false},"trace":["wrap-up: does not match the regex"],"trace_uri":"mullwork://runs/47528e3451ac1a9566d44054/trace","notes":[],"data":{}}');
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
INSERT INTO "mullwork_runs" VALUES('a092a96ef969af5248a03d45','','37789815fd1b03cbb819a670485a0c0728adb0ac27f0bd9b005117ffe470b950','completed',NULL,2,0,1,0,0,NULL,NULL,0.0,52,1.79855665122331500054e+09,1.79855665124185490604e+09,'{"strategy":"react","task":"completed","verdict":"verified","usage":{"calls":2,"input_tokens":42,"output_tokens":10,"usd":null,"seconds":0.02,"cached_tokens":0,"cache_write_tokens":0,"estimated":false}}');
INSERT INTO "mullwork_runs" VALUES('47528e3451ac1a9566d44054','','cf87b93f1ec5c4905377ea4f4db0f2cce2ec7119c60bffb5e47b5c47932ff467','stopped',NULL,2,0,1,0,0,NULL,NULL,0.0,29,1.79855665124425339695e+09,1.79855665125297737119e+09,'{"strategy":"react","task":"stopped","verdict":"rejected","usage":{"calls":1,"input_tokens":28,"output_tokens":1,"usd":null,"seconds":0.01,"cached_tokens":0,"cache_write_tokens":0,"estimated":false}}');
INSERT INTO "mullwork_runs" VALUES('7746512089a1de08d8273d6e','','0495bb9ca8f7ffae9f2e9c287b065ce322fe6fbf560f61f14b46a272215eaf96','running','7c55d56c0a1e2d9049f61a0e',1,0,1,0,0,NULL,NULL,0.0,0,1798556651.25507,1.79855665125518894196e+09,'{"strategy":"react","task":"interrupted"}');
CREATE TABLE mullwork_spending (
            caller TEXT NOT NULL,
            at DOUBLE PRECISION NOT NULL,
            usd DOUBLE PRECISION NOT NULL,
            tokens BIGINT NOT NULL
        );
INSERT INTO "mullwork_spending" VALUES('',1.79855665124169039723e+09,0.0,52);
INSERT INTO "mullwork_spending" VALUES('',1.79855665125287961965e+09,0.0,29);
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
