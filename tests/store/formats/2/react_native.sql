BEGIN TRANSACTION;
CREATE TABLE mullwork_calls (
            run_id TEXT PRIMARY KEY REFERENCES mullwork_runs ON DELETE CASCADE,
            workspace TEXT NOT NULL,
            arguments TEXT NOT NULL,
            job TEXT NOT NULL
        );
INSERT INTO "mullwork_calls" VALUES('9aadb97c9a35f18d50ca5a53','null','{}','{"strategy":"react","task":{"text":"completed","system":null,"messages":[],"files":[],"requirements":"","follow_ups":[],"scope":null},"options":{},"check":{"json_schema":null,"required_fields":[],"grounded":[],"format":null,"regex":"^42$","min_length":null,"max_length":null,"python":null,"command":null,"args":[],"expect":"fix","rubric":null},"holdout":null,"budget":{"calls":null,"tokens":null,"usd":null,"seconds":null},"top_ups":[],"model":null,"tools":["calculator"],"each":[],"notes":[]}');
INSERT INTO "mullwork_calls" VALUES('2a2daf0a4d49f3489b7878a4','null','{}','{"strategy":"react","task":{"text":"stopped","system":null,"messages":[],"files":[],"requirements":"","follow_ups":[],"scope":null},"options":{},"check":{"json_schema":null,"required_fields":[],"grounded":[],"format":null,"regex":"^42$","min_length":null,"max_length":null,"python":null,"command":null,"args":[],"expect":"fix","rubric":null},"holdout":null,"budget":{"calls":1,"tokens":null,"usd":null,"seconds":null},"top_ups":[],"model":null,"tools":["calculator"],"each":[],"notes":[]}');
INSERT INTO "mullwork_calls" VALUES('0c1d4eef114e4ba9da7af7bf','null','{}','{"strategy":"react","task":{"text":"interrupted","system":null,"messages":[],"files":[],"requirements":"","follow_ups":[],"scope":null},"options":{},"check":{"json_schema":null,"required_fields":[],"grounded":[],"format":null,"regex":"^42$","min_length":null,"max_length":null,"python":null,"command":null,"args":[],"expect":"fix","rubric":null},"holdout":null,"budget":{"calls":null,"tokens":null,"usd":null,"seconds":null},"top_ups":[],"model":null,"tools":["calculator"],"each":[],"notes":[]}');
CREATE TABLE mullwork_entries (
            run_id TEXT NOT NULL REFERENCES mullwork_runs ON DELETE CASCADE,
            key TEXT NOT NULL,
            place BIGINT NOT NULL,
            entry TEXT NOT NULL,
            PRIMARY KEY (run_id, key)
        );
INSERT INTO "mullwork_entries" VALUES('9aadb97c9a35f18d50ca5a53','0.0.0:b83d0f574a09b9f6:0',4294967296,'{"id":"0.0.0","kind":"model","digest":"b83d0f574a09b9f6","repeat":0,"label":"","state":"done","request":{"model":"fake","messages":[{"role":"user","content":"completed","tool_calls":[]}]},"response":{"text":"","tool_calls":[{"name":"calculator","arguments":{"expression":"6 * 7"},"id":"c00010000","error":null,"echo":{}}],"reasoning":"","cut_off":false,"echo":{},"model":"fake","spend":{"input_tokens":3,"output_tokens":9,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"notes":[]},"spend":{"input_tokens":3,"output_tokens":9,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"started":0.0015,"ended":0.0079}');
INSERT INTO "mullwork_entries" VALUES('9aadb97c9a35f18d50ca5a53','0.0.1:66bfe15a7e37cd9d:0',4294967298,'{"id":"0.0.1","kind":"tool","digest":"66bfe15a7e37cd9d","repeat":0,"label":"calculator","state":"done","request":{"arguments":{"expression":"6 * 7"}},"response":{"text":"42","failed":false},"spend":null,"started":0.0084,"ended":0.0094}');
INSERT INTO "mullwork_entries" VALUES('9aadb97c9a35f18d50ca5a53','0.0.2:d85e3bfe396f05c1:0',4294967300,'{"id":"0.0.2","kind":"model","digest":"d85e3bfe396f05c1","repeat":0,"label":"","state":"done","request":{"model":"fake","messages":[{"role":"user","content":"completed","tool_calls":[]},{"role":"assistant","content":"","tool_calls":[{"name":"calculator","arguments":{"expression":"6 * 7"}}]},{"role":"tool","content":"42","tool_calls":[]}]},"response":{"text":"42","tool_calls":[],"reasoning":"","cut_off":false,"echo":{},"model":"fake","spend":{"input_tokens":4,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"notes":[]},"spend":{"input_tokens":4,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"started":0.0101,"ended":0.0123}');
INSERT INTO "mullwork_entries" VALUES('9aadb97c9a35f18d50ca5a53','0.0.3::0',4294967302,'{"id":"0.0.3","kind":"attempt","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"id":"0.0.3","label":"","branch":"","answer":"42","reply":"42","error":null,"check_due":true,"check":{"outcome":"passed","score":1.0,"summary":"matches the regex","feedback":"","error_type":null,"data":{},"disputes":{}},"holdout_due":false,"holdout":null,"checked_by":["regex"],"rating":null,"critique":"","agreement":null,"data":{}},"spend":null,"started":0.0139,"ended":0.0139}');
INSERT INTO "mullwork_entries" VALUES('9aadb97c9a35f18d50ca5a53','0.0.4.0:11e6deb26927bcb3:0',4294967303,'{"id":"0.0.4.0","kind":"check","digest":"11e6deb26927bcb3","repeat":0,"label":"regex","state":"done","request":{},"response":{"outcome":"passed","score":1.0,"summary":"matches the regex","feedback":"","error_type":null,"data":{},"disputes":{}},"spend":null,"started":0.0132,"ended":0.0136}');
INSERT INTO "mullwork_entries" VALUES('9aadb97c9a35f18d50ca5a53','0.x.0::0',4294967306,'{"id":"0.x.0","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.3","won":true},"spend":null,"started":0.0144,"ended":0.0144}');
INSERT INTO "mullwork_entries" VALUES('9aadb97c9a35f18d50ca5a53','0.z::0',4294967307,'{"id":"0.z","kind":"order","digest":"","repeat":0,"label":"","state":"done","request":{},"response":0.0144,"spend":null,"started":0.0144,"ended":0.0144}');
INSERT INTO "mullwork_entries" VALUES('2a2daf0a4d49f3489b7878a4','0.0.w0::0',4294967296,'{"id":"0.0.w0","kind":"branch","digest":"","repeat":0,"label":"wrap-up","state":"done","request":{},"response":null,"spend":null,"started":0.0015,"ended":0.0067}');
INSERT INTO "mullwork_entries" VALUES('2a2daf0a4d49f3489b7878a4','0.0.w0.0:a70b962570732714:0',4294967297,'{"id":"0.0.w0.0","kind":"model","digest":"a70b962570732714","repeat":0,"label":"answer","state":"done","request":{"model":"fake","messages":[{"role":"user","content":"stopped","tool_calls":[]},{"role":"user","content":"No more tool calls or steps are possible. Give your final answer to the task now, from what you have.","tool_calls":[]}]},"response":{"text":"41","tool_calls":[],"reasoning":"","cut_off":false,"echo":{},"model":"fake","spend":{"input_tokens":28,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"notes":[]},"spend":{"input_tokens":28,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"started":0.0023,"ended":0.0046}');
INSERT INTO "mullwork_entries" VALUES('2a2daf0a4d49f3489b7878a4','0.0.w0.1::0',4294967299,'{"id":"0.0.w0.1","kind":"attempt","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"id":"0.0.w0.1","label":"wrap-up","branch":"","answer":"41","reply":"41","error":null,"check_due":true,"check":{"outcome":"failed","score":0.0,"summary":"does not match the regex","feedback":"The answer does not match this regular expression: ^42$","error_type":"regex","data":{},"disputes":{}},"holdout_due":false,"holdout":null,"checked_by":["regex"],"rating":null,"critique":"","agreement":null,"data":{}},"spend":null,"started":0.0062,"ended":0.0062}');
INSERT INTO "mullwork_entries" VALUES('2a2daf0a4d49f3489b7878a4','0.0.w0.2.0:bf19d5c6e2e903ca:0',4294967300,'{"id":"0.0.w0.2.0","kind":"check","digest":"bf19d5c6e2e903ca","repeat":0,"label":"regex","state":"done","request":{},"response":{"outcome":"failed","score":0.0,"summary":"does not match the regex","feedback":"The answer does not match this regular expression: ^42$","error_type":"regex","data":{},"disputes":{}},"spend":null,"started":0.0054,"ended":0.0059}');
INSERT INTO "mullwork_entries" VALUES('2a2daf0a4d49f3489b7878a4','0.0.w0.3::0',4294967303,'{"id":"0.0.w0.3","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.w0","summary":"does not match the regex","attempt":"0.0.w0.1"},"spend":null,"started":0.0066,"ended":0.0066}');
INSERT INTO "mullwork_entries" VALUES('2a2daf0a4d49f3489b7878a4','0.x.0::0',4294967305,'{"id":"0.x.0","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.w0.1","won":true},"spend":null,"started":0.0067,"ended":0.0067}');
INSERT INTO "mullwork_entries" VALUES('2a2daf0a4d49f3489b7878a4','0.z::0',4294967306,'{"id":"0.z","kind":"order","digest":"","repeat":0,"label":"","state":"done","request":{},"response":0.0068,"spend":null,"started":0.0068,"ended":0.0068}');
INSERT INTO "mullwork_entries" VALUES('0c1d4eef114e4ba9da7af7bf','0.0.0:d422c3ba5cf40162:0',4294967296,'{"id":"0.0.0","kind":"model","digest":"d422c3ba5cf40162","repeat":0,"label":"","state":"done","request":{"model":"fake","messages":[{"role":"user","content":"interrupted","tool_calls":[]}]},"response":{"text":"","tool_calls":[{"name":"calculator","arguments":{"expression":"6 * 7"},"id":"c00010000","error":null,"echo":{}}],"reasoning":"","cut_off":false,"echo":{},"model":"fake","spend":{"input_tokens":3,"output_tokens":9,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"notes":[]},"spend":{"input_tokens":3,"output_tokens":9,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"started":0.0014,"ended":0.0038}');
INSERT INTO "mullwork_entries" VALUES('0c1d4eef114e4ba9da7af7bf','0.0.1:66bfe15a7e37cd9d:0',4294967298,'{"id":"0.0.1","kind":"tool","digest":"66bfe15a7e37cd9d","repeat":0,"label":"calculator","state":"done","request":{"arguments":{"expression":"6 * 7"}},"response":{"text":"42","failed":false},"spend":null,"started":0.0043,"ended":0.0052}');
INSERT INTO "mullwork_entries" VALUES('0c1d4eef114e4ba9da7af7bf','0.0.2:08c8101bbec21c16:0',4294967300,'{"id":"0.0.2","kind":"model","digest":"08c8101bbec21c16","repeat":0,"label":"","state":"started","request":{"model":"fake","messages":[{"role":"user","content":"interrupted","tool_calls":[]},{"role":"assistant","content":"","tool_calls":[{"name":"calculator","arguments":{"expression":"6 * 7"}}]},{"role":"tool","content":"42","tool_calls":[]}]},"response":null,"spend":{"input_tokens":184,"output_tokens":8192,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":true},"started":0.0058,"ended":null}');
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
INSERT INTO "mullwork_progress" VALUES('9aadb97c9a35f18d50ca5a53',4294967296,0,'"calculator"');
INSERT INTO "mullwork_progress" VALUES('9aadb97c9a35f18d50ca5a53',4294967297,0,'"answer: matches the regex"');
INSERT INTO "mullwork_progress" VALUES('2a2daf0a4d49f3489b7878a4',4294967296,0,'"wrap-up"');
INSERT INTO "mullwork_progress" VALUES('2a2daf0a4d49f3489b7878a4',4294967297,0,'"wrap-up: does not match the regex"');
INSERT INTO "mullwork_progress" VALUES('0c1d4eef114e4ba9da7af7bf',4294967296,0,'"calculator"');
CREATE TABLE mullwork_results (
            run_id TEXT PRIMARY KEY REFERENCES mullwork_runs ON DELETE CASCADE,
            result TEXT NOT NULL
        );
INSERT INTO "mullwork_results" VALUES('9aadb97c9a35f18d50ca5a53','{"run_id":"9aadb97c9a35f18d50ca5a53","status":"completed","verdict":"verified","checked_by":["regex"],"answer":"42","truncated":false,"detail":"matches the regex","usage":{"calls":2,"input_tokens":7,"output_tokens":10,"usd":null,"seconds":0.01,"cached_tokens":0,"cache_write_tokens":0,"estimated":false},"trace":["calculator: 42"],"trace_uri":"mullwork://runs/9aadb97c9a35f18d50ca5a53/trace","notes":[],"data":{}}');
INSERT INTO "mullwork_results" VALUES('2a2daf0a4d49f3489b7878a4','{"run_id":"2a2daf0a4d49f3489b7878a4","status":"stopped","verdict":"rejected","checked_by":["regex"],"answer":"41","truncated":false,"detail":"the calls budget ran out; does not match the regex on wrap-up","usage":{"calls":1,"input_tokens":28,"output_tokens":1,"usd":null,"seconds":0.01,"cached_tokens":0,"cache_write_tokens":0,"estimated":false},"trace":["wrap-up: does not match the regex"],"trace_uri":"mullwork://runs/2a2daf0a4d49f3489b7878a4/trace","notes":[],"data":{}}');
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
INSERT INTO "mullwork_runs" VALUES('9aadb97c9a35f18d50ca5a53','','869b100b1cbd88fc8cd0b76c58d0930095a291634cbd2c4b96aff572ddb6bd85','completed',NULL,2,0,1,0,0,NULL,NULL,0.0,17,1.79855665084310293198e+09,1.79855665086558270449e+09,'{"strategy":"react","task":"completed","verdict":"verified","usage":{"calls":2,"input_tokens":7,"output_tokens":10,"usd":null,"seconds":0.01,"cached_tokens":0,"cache_write_tokens":0,"estimated":false}}');
INSERT INTO "mullwork_runs" VALUES('2a2daf0a4d49f3489b7878a4','','e7513e6a13f35d0cca40df544b931ced82fa7f007483e1d6f3aca5bfcd0484f8','stopped',NULL,2,0,1,0,0,NULL,NULL,0.0,29,1.79855665086781597132e+09,1.79855665087693691256e+09,'{"strategy":"react","task":"stopped","verdict":"rejected","usage":{"calls":1,"input_tokens":28,"output_tokens":1,"usd":null,"seconds":0.01,"cached_tokens":0,"cache_write_tokens":0,"estimated":false}}');
INSERT INTO "mullwork_runs" VALUES('0c1d4eef114e4ba9da7af7bf','','6ad304e4a0eb20f3ac66c661b6d7236ef37aed88878c39da039356a604609a74','running','e03802b866c861048f0d7f87',1,0,1,0,0,NULL,NULL,0.0,0,1.79855665087895321852e+09,1.798556650879070282e+09,'{"strategy":"react","task":"interrupted"}');
CREATE TABLE mullwork_spending (
            caller TEXT NOT NULL,
            at DOUBLE PRECISION NOT NULL,
            usd DOUBLE PRECISION NOT NULL,
            tokens BIGINT NOT NULL
        );
INSERT INTO "mullwork_spending" VALUES('',1.79855665086542677874e+09,0.0,17);
INSERT INTO "mullwork_spending" VALUES('',1.79855665087683677669e+09,0.0,29);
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
