BEGIN TRANSACTION;
CREATE TABLE mullwork_calls (
            run_id TEXT PRIMARY KEY REFERENCES mullwork_runs ON DELETE CASCADE,
            workspace TEXT NOT NULL,
            arguments TEXT NOT NULL,
            job TEXT NOT NULL
        );
INSERT INTO "mullwork_calls" VALUES('5acbbed9392e74970faafe49','null','{}','{"strategy":"retry","task":{"text":"completed","system":null,"messages":[],"files":[],"requirements":"","follow_ups":[]},"options":{},"check":{"json_schema":null,"required_fields":[],"grounded":[],"format":null,"regex":"^42$","min_length":null,"max_length":null,"python":null,"command":null,"args":[],"rubric":null},"holdout":null,"budget":{"calls":null,"tokens":null,"usd":null,"seconds":null},"top_ups":[],"model":null,"tools":null,"each":[],"notes":[]}');
INSERT INTO "mullwork_calls" VALUES('b444b268e018e102ba2679a5','null','{}','{"strategy":"retry","task":{"text":"stopped","system":null,"messages":[],"files":[],"requirements":"","follow_ups":[]},"options":{},"check":{"json_schema":null,"required_fields":[],"grounded":[],"format":null,"regex":"^42$","min_length":null,"max_length":null,"python":null,"command":null,"args":[],"rubric":null},"holdout":null,"budget":{"calls":1,"tokens":null,"usd":null,"seconds":null},"top_ups":[],"model":null,"tools":null,"each":[],"notes":[]}');
INSERT INTO "mullwork_calls" VALUES('fe4ef766113eab4bcd29eb8b','null','{}','{"strategy":"retry","task":{"text":"interrupted","system":null,"messages":[],"files":[],"requirements":"","follow_ups":[]},"options":{},"check":{"json_schema":null,"required_fields":[],"grounded":[],"format":null,"regex":"^42$","min_length":null,"max_length":null,"python":null,"command":null,"args":[],"rubric":null},"holdout":null,"budget":{"calls":null,"tokens":null,"usd":null,"seconds":null},"top_ups":[],"model":null,"tools":null,"each":[],"notes":[]}');
CREATE TABLE mullwork_entries (
            run_id TEXT NOT NULL REFERENCES mullwork_runs ON DELETE CASCADE,
            key TEXT NOT NULL,
            place BIGINT NOT NULL,
            entry TEXT NOT NULL,
            PRIMARY KEY (run_id, key)
        );
INSERT INTO "mullwork_entries" VALUES('5acbbed9392e74970faafe49','0.0.0::0',4294967296,'{"id":"0.0.0","kind":"branch","digest":"","repeat":0,"label":"attempt 1","state":"done","request":{},"response":null,"spend":null,"started":0.0005,"ended":0.0073}');
INSERT INTO "mullwork_entries" VALUES('5acbbed9392e74970faafe49','0.0.0.0.0:4aca60d54eb7d0ff:0',4294967297,'{"id":"0.0.0.0.0","kind":"model","digest":"4aca60d54eb7d0ff","repeat":0,"label":"","state":"done","request":{"model":"fake","messages":[{"role":"user","content":"completed","tool_calls":[]}]},"response":{"text":"41","tool_calls":[],"reasoning":"","cut_off":false,"echo":{},"model":"fake","spend":{"input_tokens":3,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"notes":[]},"spend":{"input_tokens":3,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"started":0.001,"ended":0.0059}');
INSERT INTO "mullwork_entries" VALUES('5acbbed9392e74970faafe49','0.0.0.0.1::0',4294967299,'{"id":"0.0.0.0.1","kind":"attempt","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"id":"0.0.0.0.1","label":"attempt 1","branch":"","answer":"41","reply":"41","error":null,"check_due":true,"check":{"outcome":"failed","score":0.0,"summary":"does not match the regex","feedback":"The answer does not match this regular expression: ^42$","error_type":"regex","data":{},"disputes":{}},"holdout_due":false,"holdout":null,"checked_by":["regex"],"rating":null,"critique":"","agreement":null,"data":{}},"spend":null,"started":0.007,"ended":0.007}');
INSERT INTO "mullwork_entries" VALUES('5acbbed9392e74970faafe49','0.0.0.0.2.0:bf19d5c6e2e903ca:0',4294967300,'{"id":"0.0.0.0.2.0","kind":"check","digest":"bf19d5c6e2e903ca","repeat":0,"label":"regex","state":"done","request":{},"response":{"outcome":"failed","score":0.0,"summary":"does not match the regex","feedback":"The answer does not match this regular expression: ^42$","error_type":"regex","data":{},"disputes":{}},"spend":null,"started":0.0065,"ended":0.0069}');
INSERT INTO "mullwork_entries" VALUES('5acbbed9392e74970faafe49','0.0.0.1::0',4294967303,'{"id":"0.0.0.1","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.0","summary":"does not match the regex","attempt":"0.0.0.0.1"},"spend":null,"started":0.0073,"ended":0.0073}');
INSERT INTO "mullwork_entries" VALUES('5acbbed9392e74970faafe49','0.0.1::0',4294967305,'{"id":"0.0.1","kind":"branch","digest":"","repeat":0,"label":"attempt 2","state":"done","request":{},"response":null,"spend":null,"started":0.0074,"ended":0.0119}');
INSERT INTO "mullwork_entries" VALUES('5acbbed9392e74970faafe49','0.0.1.0.0:9d43fa03a21045cc:0',4294967306,'{"id":"0.0.1.0.0","kind":"model","digest":"9d43fa03a21045cc","repeat":0,"label":"","state":"done","request":{"model":"fake","messages":[{"role":"user","content":"completed\n\n(Try 2. Take care over the details.)","tool_calls":[]}]},"response":{"text":"42","tool_calls":[],"reasoning":"","cut_off":false,"echo":{},"model":"fake","spend":{"input_tokens":12,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"notes":[]},"spend":{"input_tokens":12,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"started":0.0077,"ended":0.0103}');
INSERT INTO "mullwork_entries" VALUES('5acbbed9392e74970faafe49','0.0.1.0.1::0',4294967308,'{"id":"0.0.1.0.1","kind":"attempt","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"id":"0.0.1.0.1","label":"attempt 2","branch":"","answer":"42","reply":"42","error":null,"check_due":true,"check":{"outcome":"passed","score":1.0,"summary":"matches the regex","feedback":"","error_type":null,"data":{},"disputes":{}},"holdout_due":false,"holdout":null,"checked_by":["regex"],"rating":null,"critique":"","agreement":null,"data":{}},"spend":null,"started":0.0115,"ended":0.0115}');
INSERT INTO "mullwork_entries" VALUES('5acbbed9392e74970faafe49','0.0.1.0.2.0:11e6deb26927bcb3:0',4294967309,'{"id":"0.0.1.0.2.0","kind":"check","digest":"11e6deb26927bcb3","repeat":0,"label":"regex","state":"done","request":{},"response":{"outcome":"passed","score":1.0,"summary":"matches the regex","feedback":"","error_type":null,"data":{},"disputes":{}},"spend":null,"started":0.011,"ended":0.0114}');
INSERT INTO "mullwork_entries" VALUES('5acbbed9392e74970faafe49','0.0.1.1::0',4294967312,'{"id":"0.0.1.1","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.1","summary":"matches the regex","attempt":"0.0.1.0.1"},"spend":null,"started":0.0119,"ended":0.0119}');
INSERT INTO "mullwork_entries" VALUES('5acbbed9392e74970faafe49','0.x.0::0',4294967314,'{"id":"0.x.0","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.1.0.1","won":true},"spend":null,"started":0.0121,"ended":0.0121}');
INSERT INTO "mullwork_entries" VALUES('5acbbed9392e74970faafe49','0.z::0',4294967315,'{"id":"0.z","kind":"order","digest":"","repeat":0,"label":"","state":"done","request":{},"response":0.0122,"spend":null,"started":0.0122,"ended":0.0122}');
INSERT INTO "mullwork_entries" VALUES('b444b268e018e102ba2679a5','0.0.0::0',4294967296,'{"id":"0.0.0","kind":"branch","digest":"","repeat":0,"label":"attempt 1","state":"done","request":{},"response":null,"spend":null,"started":0.0003,"ended":0.0046}');
INSERT INTO "mullwork_entries" VALUES('b444b268e018e102ba2679a5','0.0.0.0.0:8827b0dd4a9cec65:0',4294967297,'{"id":"0.0.0.0.0","kind":"model","digest":"8827b0dd4a9cec65","repeat":0,"label":"","state":"done","request":{"model":"fake","messages":[{"role":"user","content":"stopped","tool_calls":[]}]},"response":{"text":"41","tool_calls":[],"reasoning":"","cut_off":false,"echo":{},"model":"fake","spend":{"input_tokens":2,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"notes":[]},"spend":{"input_tokens":2,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"started":0.0006,"ended":0.0033}');
INSERT INTO "mullwork_entries" VALUES('b444b268e018e102ba2679a5','0.0.0.0.1::0',4294967299,'{"id":"0.0.0.0.1","kind":"attempt","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"id":"0.0.0.0.1","label":"attempt 1","branch":"","answer":"41","reply":"41","error":null,"check_due":true,"check":{"outcome":"failed","score":0.0,"summary":"does not match the regex","feedback":"The answer does not match this regular expression: ^42$","error_type":"regex","data":{},"disputes":{}},"holdout_due":false,"holdout":null,"checked_by":["regex"],"rating":null,"critique":"","agreement":null,"data":{}},"spend":null,"started":0.0042,"ended":0.0042}');
INSERT INTO "mullwork_entries" VALUES('b444b268e018e102ba2679a5','0.0.0.0.2.0:bf19d5c6e2e903ca:0',4294967300,'{"id":"0.0.0.0.2.0","kind":"check","digest":"bf19d5c6e2e903ca","repeat":0,"label":"regex","state":"done","request":{},"response":{"outcome":"failed","score":0.0,"summary":"does not match the regex","feedback":"The answer does not match this regular expression: ^42$","error_type":"regex","data":{},"disputes":{}},"spend":null,"started":0.0038,"ended":0.0041}');
INSERT INTO "mullwork_entries" VALUES('b444b268e018e102ba2679a5','0.0.0.1::0',4294967303,'{"id":"0.0.0.1","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.0","summary":"does not match the regex","attempt":"0.0.0.0.1"},"spend":null,"started":0.0045,"ended":0.0045}');
INSERT INTO "mullwork_entries" VALUES('b444b268e018e102ba2679a5','0.0.1::0',4294967305,'{"id":"0.0.1","kind":"branch","digest":"","repeat":0,"label":"attempt 2","state":"dropped","request":{},"response":null,"spend":null,"started":0.0047,"ended":0.0054}');
INSERT INTO "mullwork_entries" VALUES('b444b268e018e102ba2679a5','0.0.1.0.w0::0',4294967306,'{"id":"0.0.1.0.w0","kind":"branch","digest":"","repeat":0,"label":"wrap-up","state":"done","request":{},"response":null,"spend":null,"started":0.0053,"ended":0.0053}');
INSERT INTO "mullwork_entries" VALUES('b444b268e018e102ba2679a5','0.x.0::0',4294967307,'{"id":"0.x.0","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.0.0.1","won":true},"spend":null,"started":0.0054,"ended":0.0054}');
INSERT INTO "mullwork_entries" VALUES('b444b268e018e102ba2679a5','0.z::0',4294967308,'{"id":"0.z","kind":"order","digest":"","repeat":0,"label":"","state":"done","request":{},"response":0.0055,"spend":null,"started":0.0055,"ended":0.0055}');
INSERT INTO "mullwork_entries" VALUES('fe4ef766113eab4bcd29eb8b','0.0.0::0',4294967296,'{"id":"0.0.0","kind":"branch","digest":"","repeat":0,"label":"attempt 1","state":"done","request":{},"response":null,"spend":null,"started":0.0003,"ended":0.0051}');
INSERT INTO "mullwork_entries" VALUES('fe4ef766113eab4bcd29eb8b','0.0.0.0.0:bd9b7d993116ca59:0',4294967297,'{"id":"0.0.0.0.0","kind":"model","digest":"bd9b7d993116ca59","repeat":0,"label":"","state":"done","request":{"model":"fake","messages":[{"role":"user","content":"interrupted","tool_calls":[]}]},"response":{"text":"41","tool_calls":[],"reasoning":"","cut_off":false,"echo":{},"model":"fake","spend":{"input_tokens":3,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"notes":[]},"spend":{"input_tokens":3,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"started":0.0007,"ended":0.0037}');
INSERT INTO "mullwork_entries" VALUES('fe4ef766113eab4bcd29eb8b','0.0.0.0.1::0',4294967299,'{"id":"0.0.0.0.1","kind":"attempt","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"id":"0.0.0.0.1","label":"attempt 1","branch":"","answer":"41","reply":"41","error":null,"check_due":true,"check":{"outcome":"failed","score":0.0,"summary":"does not match the regex","feedback":"The answer does not match this regular expression: ^42$","error_type":"regex","data":{},"disputes":{}},"holdout_due":false,"holdout":null,"checked_by":["regex"],"rating":null,"critique":"","agreement":null,"data":{}},"spend":null,"started":0.0047,"ended":0.0047}');
INSERT INTO "mullwork_entries" VALUES('fe4ef766113eab4bcd29eb8b','0.0.0.0.2.0:bf19d5c6e2e903ca:0',4294967300,'{"id":"0.0.0.0.2.0","kind":"check","digest":"bf19d5c6e2e903ca","repeat":0,"label":"regex","state":"done","request":{},"response":{"outcome":"failed","score":0.0,"summary":"does not match the regex","feedback":"The answer does not match this regular expression: ^42$","error_type":"regex","data":{},"disputes":{}},"spend":null,"started":0.0043,"ended":0.0046}');
INSERT INTO "mullwork_entries" VALUES('fe4ef766113eab4bcd29eb8b','0.0.0.1::0',4294967303,'{"id":"0.0.0.1","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.0","summary":"does not match the regex","attempt":"0.0.0.0.1"},"spend":null,"started":0.0051,"ended":0.0051}');
INSERT INTO "mullwork_entries" VALUES('fe4ef766113eab4bcd29eb8b','0.0.1::0',4294967305,'{"id":"0.0.1","kind":"branch","digest":"","repeat":0,"label":"attempt 2","state":"started","request":{},"response":null,"spend":null,"started":0.0052,"ended":null}');
INSERT INTO "mullwork_entries" VALUES('fe4ef766113eab4bcd29eb8b','0.0.1.0.0:7ec9637d1760a24c:0',4294967306,'{"id":"0.0.1.0.0","kind":"model","digest":"7ec9637d1760a24c","repeat":0,"label":"","state":"started","request":{"model":"fake","messages":[{"role":"user","content":"interrupted\n\n(Try 2. Take care over the details.)","tool_calls":[]}]},"response":null,"spend":{"input_tokens":57,"output_tokens":8192,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":true},"started":0.0055,"ended":null}');
CREATE TABLE mullwork_format (number INTEGER PRIMARY KEY, name TEXT NOT NULL);
INSERT INTO "mullwork_format" VALUES(1,'runs and their journals');
CREATE TABLE mullwork_progress (
            run_id TEXT NOT NULL REFERENCES mullwork_runs ON DELETE CASCADE,
            place BIGINT NOT NULL,
            said INTEGER NOT NULL,
            line TEXT NOT NULL,
            PRIMARY KEY (run_id, place)
        );
INSERT INTO "mullwork_progress" VALUES('5acbbed9392e74970faafe49',4294967296,0,'"attempt 1"');
INSERT INTO "mullwork_progress" VALUES('5acbbed9392e74970faafe49',4294967297,0,'"attempt 1: does not match the regex"');
INSERT INTO "mullwork_progress" VALUES('5acbbed9392e74970faafe49',4294967298,0,'"attempt 2"');
INSERT INTO "mullwork_progress" VALUES('5acbbed9392e74970faafe49',4294967299,0,'"attempt 2: matches the regex"');
INSERT INTO "mullwork_progress" VALUES('b444b268e018e102ba2679a5',4294967296,0,'"attempt 1"');
INSERT INTO "mullwork_progress" VALUES('b444b268e018e102ba2679a5',4294967297,0,'"attempt 1: does not match the regex"');
INSERT INTO "mullwork_progress" VALUES('b444b268e018e102ba2679a5',4294967298,0,'"attempt 2"');
INSERT INTO "mullwork_progress" VALUES('b444b268e018e102ba2679a5',4294967299,0,'"wrap-up"');
INSERT INTO "mullwork_progress" VALUES('fe4ef766113eab4bcd29eb8b',4294967296,0,'"attempt 1"');
INSERT INTO "mullwork_progress" VALUES('fe4ef766113eab4bcd29eb8b',4294967297,0,'"attempt 1: does not match the regex"');
INSERT INTO "mullwork_progress" VALUES('fe4ef766113eab4bcd29eb8b',4294967298,0,'"attempt 2"');
CREATE TABLE mullwork_results (
            run_id TEXT PRIMARY KEY REFERENCES mullwork_runs ON DELETE CASCADE,
            result TEXT NOT NULL
        );
INSERT INTO "mullwork_results" VALUES('5acbbed9392e74970faafe49','{"run_id":"5acbbed9392e74970faafe49","status":"completed","verdict":"verified","checked_by":["regex"],"answer":"42","truncated":false,"detail":"matches the regex on attempt 2","usage":{"calls":2,"input_tokens":15,"output_tokens":2,"usd":null,"seconds":0.01,"cached_tokens":0,"cache_write_tokens":0,"estimated":false},"trace":["attempt 1: does not match the regex","attempt 2: matches the regex"],"trace_uri":"mullwork://runs/5acbbed9392e74970faafe49/trace","notes":[],"data":{}}');
INSERT INTO "mullwork_results" VALUES('b444b268e018e102ba2679a5','{"run_id":"b444b268e018e102ba2679a5","status":"stopped","verdict":"rejected","checked_by":["regex"],"answer":"41","truncated":false,"detail":"the calls budget ran out; does not match the regex on attempt 1","usage":{"calls":1,"input_tokens":2,"output_tokens":1,"usd":null,"seconds":0.01,"cached_tokens":0,"cache_write_tokens":0,"estimated":false},"trace":["attempt 1: does not match the regex"],"trace_uri":"mullwork://runs/b444b268e018e102ba2679a5/trace","notes":[],"data":{}}');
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
INSERT INTO "mullwork_runs" VALUES('5acbbed9392e74970faafe49','','3d94666a748238fc53e6a2dc999249253c1329ced58e5bb5287268ef0179cc72','completed',NULL,2,0,1,0,0,NULL,NULL,0.0,17,1.7982857373543930054e+09,1.7982857373735415935e+09,'{"strategy":"retry","task":"completed","verdict":"verified","usage":{"calls":2,"input_tokens":15,"output_tokens":2,"usd":null,"seconds":0.01,"cached_tokens":0,"cache_write_tokens":0,"estimated":false}}');
INSERT INTO "mullwork_runs" VALUES('b444b268e018e102ba2679a5','','a42429ee78afe91106f9e11a43c8a3dcb04949891db5bb1ea6806fd9d3980ffc','stopped',NULL,2,0,1,0,0,NULL,NULL,0.0,3,1.79828573737457013135e+09,1.79828573745047259327e+09,'{"strategy":"retry","task":"stopped","verdict":"rejected","usage":{"calls":1,"input_tokens":2,"output_tokens":1,"usd":null,"seconds":0.01,"cached_tokens":0,"cache_write_tokens":0,"estimated":false}}');
INSERT INTO "mullwork_runs" VALUES('fe4ef766113eab4bcd29eb8b','','d817caaaf999ed2442e9e7edf397786b1d91c9d85ee5db114003fae2f60c31a5','running','141fdbcd014d0067241db2ba',1,0,1,0,0,NULL,NULL,0.0,0,1.79828573745160484316e+09,1.79828573745177054407e+09,'{"strategy":"retry","task":"interrupted"}');
CREATE TABLE mullwork_spending (
            caller TEXT NOT NULL,
            at DOUBLE PRECISION NOT NULL,
            usd DOUBLE PRECISION NOT NULL,
            tokens BIGINT NOT NULL
        );
INSERT INTO "mullwork_spending" VALUES('',1.79828573737320899965e+09,0.0,17);
INSERT INTO "mullwork_spending" VALUES('',1.79828573745017862321e+09,0.0,3);
CREATE TABLE mullwork_workers (id TEXT PRIMARY KEY, lease_ends DOUBLE PRECISION NOT NULL);
CREATE INDEX mullwork_runs_by_caller ON mullwork_runs (caller, created);
CREATE INDEX mullwork_runs_by_status ON mullwork_runs (status, fingerprint);
CREATE INDEX mullwork_spending_by_caller ON mullwork_spending (caller, at);
COMMIT;
