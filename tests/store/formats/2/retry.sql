BEGIN TRANSACTION;
CREATE TABLE mullwork_calls (
            run_id TEXT PRIMARY KEY REFERENCES mullwork_runs ON DELETE CASCADE,
            workspace TEXT NOT NULL,
            arguments TEXT NOT NULL,
            job TEXT NOT NULL
        );
INSERT INTO "mullwork_calls" VALUES('8dc46e87b35acc528aacd531','null','{}','{"strategy":"retry","task":{"text":"completed","system":null,"messages":[],"files":[],"requirements":"","follow_ups":[],"scope":null},"options":{},"check":{"json_schema":null,"required_fields":[],"grounded":[],"format":null,"regex":"^42$","min_length":null,"max_length":null,"python":null,"command":null,"args":[],"expect":"fix","rubric":null},"holdout":null,"budget":{"calls":null,"tokens":null,"usd":null,"seconds":null},"top_ups":[],"model":null,"tools":null,"each":[],"notes":[]}');
INSERT INTO "mullwork_calls" VALUES('53ba4a0f2929a173d02e14dd','null','{}','{"strategy":"retry","task":{"text":"stopped","system":null,"messages":[],"files":[],"requirements":"","follow_ups":[],"scope":null},"options":{},"check":{"json_schema":null,"required_fields":[],"grounded":[],"format":null,"regex":"^42$","min_length":null,"max_length":null,"python":null,"command":null,"args":[],"expect":"fix","rubric":null},"holdout":null,"budget":{"calls":1,"tokens":null,"usd":null,"seconds":null},"top_ups":[],"model":null,"tools":null,"each":[],"notes":[]}');
INSERT INTO "mullwork_calls" VALUES('4d1351246a96d9844d1c98e0','null','{}','{"strategy":"retry","task":{"text":"interrupted","system":null,"messages":[],"files":[],"requirements":"","follow_ups":[],"scope":null},"options":{},"check":{"json_schema":null,"required_fields":[],"grounded":[],"format":null,"regex":"^42$","min_length":null,"max_length":null,"python":null,"command":null,"args":[],"expect":"fix","rubric":null},"holdout":null,"budget":{"calls":null,"tokens":null,"usd":null,"seconds":null},"top_ups":[],"model":null,"tools":null,"each":[],"notes":[]}');
CREATE TABLE mullwork_entries (
            run_id TEXT NOT NULL REFERENCES mullwork_runs ON DELETE CASCADE,
            key TEXT NOT NULL,
            place BIGINT NOT NULL,
            entry TEXT NOT NULL,
            PRIMARY KEY (run_id, key)
        );
INSERT INTO "mullwork_entries" VALUES('8dc46e87b35acc528aacd531','0.0.0::0',4294967296,'{"id":"0.0.0","kind":"branch","digest":"","repeat":0,"label":"attempt 1","state":"done","request":{},"response":null,"spend":null,"started":0.0003,"ended":0.0072}');
INSERT INTO "mullwork_entries" VALUES('8dc46e87b35acc528aacd531','0.0.0.0.0:4aca60d54eb7d0ff:0',4294967297,'{"id":"0.0.0.0.0","kind":"model","digest":"4aca60d54eb7d0ff","repeat":0,"label":"","state":"done","request":{"model":"fake","messages":[{"role":"user","content":"completed","tool_calls":[]}]},"response":{"text":"41","tool_calls":[],"reasoning":"","cut_off":false,"echo":{},"model":"fake","spend":{"input_tokens":3,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"notes":[]},"spend":{"input_tokens":3,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"started":0.0008,"ended":0.0051}');
INSERT INTO "mullwork_entries" VALUES('8dc46e87b35acc528aacd531','0.0.0.0.1::0',4294967299,'{"id":"0.0.0.0.1","kind":"attempt","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"id":"0.0.0.0.1","label":"attempt 1","branch":"","answer":"41","reply":"41","error":null,"check_due":true,"check":{"outcome":"failed","score":0.0,"summary":"does not match the regex","feedback":"The answer does not match this regular expression: ^42$","error_type":"regex","data":{},"disputes":{}},"holdout_due":false,"holdout":null,"checked_by":["regex"],"rating":null,"critique":"","agreement":null,"data":{}},"spend":null,"started":0.0067,"ended":0.0067}');
INSERT INTO "mullwork_entries" VALUES('8dc46e87b35acc528aacd531','0.0.0.0.2.0:bf19d5c6e2e903ca:0',4294967300,'{"id":"0.0.0.0.2.0","kind":"check","digest":"bf19d5c6e2e903ca","repeat":0,"label":"regex","state":"done","request":{},"response":{"outcome":"failed","score":0.0,"summary":"does not match the regex","feedback":"The answer does not match this regular expression: ^42$","error_type":"regex","data":{},"disputes":{}},"spend":null,"started":0.0058,"ended":0.0063}');
INSERT INTO "mullwork_entries" VALUES('8dc46e87b35acc528aacd531','0.0.0.1::0',4294967303,'{"id":"0.0.0.1","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.0","summary":"does not match the regex","attempt":"0.0.0.0.1"},"spend":null,"started":0.0071,"ended":0.0071}');
INSERT INTO "mullwork_entries" VALUES('8dc46e87b35acc528aacd531','0.0.1::0',4294967305,'{"id":"0.0.1","kind":"branch","digest":"","repeat":0,"label":"attempt 2","state":"done","request":{},"response":null,"spend":null,"started":0.0072,"ended":0.0119}');
INSERT INTO "mullwork_entries" VALUES('8dc46e87b35acc528aacd531','0.0.1.0.0:9d43fa03a21045cc:0',4294967306,'{"id":"0.0.1.0.0","kind":"model","digest":"9d43fa03a21045cc","repeat":0,"label":"","state":"done","request":{"model":"fake","messages":[{"role":"user","content":"completed\n\n(Try 2. Take care over the details.)","tool_calls":[]}]},"response":{"text":"42","tool_calls":[],"reasoning":"","cut_off":false,"echo":{},"model":"fake","spend":{"input_tokens":12,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"notes":[]},"spend":{"input_tokens":12,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"started":0.0076,"ended":0.0099}');
INSERT INTO "mullwork_entries" VALUES('8dc46e87b35acc528aacd531','0.0.1.0.1::0',4294967308,'{"id":"0.0.1.0.1","kind":"attempt","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"id":"0.0.1.0.1","label":"attempt 2","branch":"","answer":"42","reply":"42","error":null,"check_due":true,"check":{"outcome":"passed","score":1.0,"summary":"matches the regex","feedback":"","error_type":null,"data":{},"disputes":{}},"holdout_due":false,"holdout":null,"checked_by":["regex"],"rating":null,"critique":"","agreement":null,"data":{}},"spend":null,"started":0.0114,"ended":0.0114}');
INSERT INTO "mullwork_entries" VALUES('8dc46e87b35acc528aacd531','0.0.1.0.2.0:11e6deb26927bcb3:0',4294967309,'{"id":"0.0.1.0.2.0","kind":"check","digest":"11e6deb26927bcb3","repeat":0,"label":"regex","state":"done","request":{},"response":{"outcome":"passed","score":1.0,"summary":"matches the regex","feedback":"","error_type":null,"data":{},"disputes":{}},"spend":null,"started":0.0106,"ended":0.0111}');
INSERT INTO "mullwork_entries" VALUES('8dc46e87b35acc528aacd531','0.0.1.1::0',4294967312,'{"id":"0.0.1.1","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.1","summary":"matches the regex","attempt":"0.0.1.0.1"},"spend":null,"started":0.0118,"ended":0.0118}');
INSERT INTO "mullwork_entries" VALUES('8dc46e87b35acc528aacd531','0.x.0::0',4294967314,'{"id":"0.x.0","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.1.0.1","won":true},"spend":null,"started":0.012,"ended":0.012}');
INSERT INTO "mullwork_entries" VALUES('8dc46e87b35acc528aacd531','0.z::0',4294967315,'{"id":"0.z","kind":"order","digest":"","repeat":0,"label":"","state":"done","request":{},"response":0.012,"spend":null,"started":0.012,"ended":0.012}');
INSERT INTO "mullwork_entries" VALUES('53ba4a0f2929a173d02e14dd','0.0.0::0',4294967296,'{"id":"0.0.0","kind":"branch","digest":"","repeat":0,"label":"attempt 1","state":"done","request":{},"response":null,"spend":null,"started":0.0003,"ended":0.0049}');
INSERT INTO "mullwork_entries" VALUES('53ba4a0f2929a173d02e14dd','0.0.0.0.0:8827b0dd4a9cec65:0',4294967297,'{"id":"0.0.0.0.0","kind":"model","digest":"8827b0dd4a9cec65","repeat":0,"label":"","state":"done","request":{"model":"fake","messages":[{"role":"user","content":"stopped","tool_calls":[]}]},"response":{"text":"41","tool_calls":[],"reasoning":"","cut_off":false,"echo":{},"model":"fake","spend":{"input_tokens":2,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"notes":[]},"spend":{"input_tokens":2,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"started":0.0008,"ended":0.003}');
INSERT INTO "mullwork_entries" VALUES('53ba4a0f2929a173d02e14dd','0.0.0.0.1::0',4294967299,'{"id":"0.0.0.0.1","kind":"attempt","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"id":"0.0.0.0.1","label":"attempt 1","branch":"","answer":"41","reply":"41","error":null,"check_due":true,"check":{"outcome":"failed","score":0.0,"summary":"does not match the regex","feedback":"The answer does not match this regular expression: ^42$","error_type":"regex","data":{},"disputes":{}},"holdout_due":false,"holdout":null,"checked_by":["regex"],"rating":null,"critique":"","agreement":null,"data":{}},"spend":null,"started":0.0045,"ended":0.0045}');
INSERT INTO "mullwork_entries" VALUES('53ba4a0f2929a173d02e14dd','0.0.0.0.2.0:bf19d5c6e2e903ca:0',4294967300,'{"id":"0.0.0.0.2.0","kind":"check","digest":"bf19d5c6e2e903ca","repeat":0,"label":"regex","state":"done","request":{},"response":{"outcome":"failed","score":0.0,"summary":"does not match the regex","feedback":"The answer does not match this regular expression: ^42$","error_type":"regex","data":{},"disputes":{}},"spend":null,"started":0.0037,"ended":0.0041}');
INSERT INTO "mullwork_entries" VALUES('53ba4a0f2929a173d02e14dd','0.0.0.1::0',4294967303,'{"id":"0.0.0.1","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.0","summary":"does not match the regex","attempt":"0.0.0.0.1"},"spend":null,"started":0.0049,"ended":0.0049}');
INSERT INTO "mullwork_entries" VALUES('53ba4a0f2929a173d02e14dd','0.0.1::0',4294967305,'{"id":"0.0.1","kind":"branch","digest":"","repeat":0,"label":"attempt 2","state":"dropped","request":{},"response":null,"spend":null,"started":0.005,"ended":0.0054}');
INSERT INTO "mullwork_entries" VALUES('53ba4a0f2929a173d02e14dd','0.0.1.0.w0::0',4294967306,'{"id":"0.0.1.0.w0","kind":"branch","digest":"","repeat":0,"label":"wrap-up","state":"done","request":{},"response":null,"spend":null,"started":0.0054,"ended":0.0054}');
INSERT INTO "mullwork_entries" VALUES('53ba4a0f2929a173d02e14dd','0.x.0::0',4294967307,'{"id":"0.x.0","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.0.0.1","won":true},"spend":null,"started":0.0055,"ended":0.0055}');
INSERT INTO "mullwork_entries" VALUES('53ba4a0f2929a173d02e14dd','0.z::0',4294967308,'{"id":"0.z","kind":"order","digest":"","repeat":0,"label":"","state":"done","request":{},"response":0.0055,"spend":null,"started":0.0055,"ended":0.0055}');
INSERT INTO "mullwork_entries" VALUES('4d1351246a96d9844d1c98e0','0.0.0::0',4294967296,'{"id":"0.0.0","kind":"branch","digest":"","repeat":0,"label":"attempt 1","state":"done","request":{},"response":null,"spend":null,"started":0.0002,"ended":0.0049}');
INSERT INTO "mullwork_entries" VALUES('4d1351246a96d9844d1c98e0','0.0.0.0.0:bd9b7d993116ca59:0',4294967297,'{"id":"0.0.0.0.0","kind":"model","digest":"bd9b7d993116ca59","repeat":0,"label":"","state":"done","request":{"model":"fake","messages":[{"role":"user","content":"interrupted","tool_calls":[]}]},"response":{"text":"41","tool_calls":[],"reasoning":"","cut_off":false,"echo":{},"model":"fake","spend":{"input_tokens":3,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"notes":[]},"spend":{"input_tokens":3,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"started":0.0006,"ended":0.0029}');
INSERT INTO "mullwork_entries" VALUES('4d1351246a96d9844d1c98e0','0.0.0.0.1::0',4294967299,'{"id":"0.0.0.0.1","kind":"attempt","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"id":"0.0.0.0.1","label":"attempt 1","branch":"","answer":"41","reply":"41","error":null,"check_due":true,"check":{"outcome":"failed","score":0.0,"summary":"does not match the regex","feedback":"The answer does not match this regular expression: ^42$","error_type":"regex","data":{},"disputes":{}},"holdout_due":false,"holdout":null,"checked_by":["regex"],"rating":null,"critique":"","agreement":null,"data":{}},"spend":null,"started":0.0044,"ended":0.0044}');
INSERT INTO "mullwork_entries" VALUES('4d1351246a96d9844d1c98e0','0.0.0.0.2.0:bf19d5c6e2e903ca:0',4294967300,'{"id":"0.0.0.0.2.0","kind":"check","digest":"bf19d5c6e2e903ca","repeat":0,"label":"regex","state":"done","request":{},"response":{"outcome":"failed","score":0.0,"summary":"does not match the regex","feedback":"The answer does not match this regular expression: ^42$","error_type":"regex","data":{},"disputes":{}},"spend":null,"started":0.0036,"ended":0.0041}');
INSERT INTO "mullwork_entries" VALUES('4d1351246a96d9844d1c98e0','0.0.0.1::0',4294967303,'{"id":"0.0.0.1","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.0","summary":"does not match the regex","attempt":"0.0.0.0.1"},"spend":null,"started":0.0049,"ended":0.0049}');
INSERT INTO "mullwork_entries" VALUES('4d1351246a96d9844d1c98e0','0.0.1::0',4294967305,'{"id":"0.0.1","kind":"branch","digest":"","repeat":0,"label":"attempt 2","state":"started","request":{},"response":null,"spend":null,"started":0.005,"ended":null}');
INSERT INTO "mullwork_entries" VALUES('4d1351246a96d9844d1c98e0','0.0.1.0.0:7ec9637d1760a24c:0',4294967306,'{"id":"0.0.1.0.0","kind":"model","digest":"7ec9637d1760a24c","repeat":0,"label":"","state":"started","request":{"model":"fake","messages":[{"role":"user","content":"interrupted\n\n(Try 2. Take care over the details.)","tool_calls":[]}]},"response":null,"spend":{"input_tokens":57,"output_tokens":8192,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":true},"started":0.0053,"ended":null}');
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
INSERT INTO "mullwork_progress" VALUES('8dc46e87b35acc528aacd531',4294967296,0,'"attempt 1"');
INSERT INTO "mullwork_progress" VALUES('8dc46e87b35acc528aacd531',4294967297,0,'"attempt 1: does not match the regex"');
INSERT INTO "mullwork_progress" VALUES('8dc46e87b35acc528aacd531',4294967298,0,'"attempt 2"');
INSERT INTO "mullwork_progress" VALUES('8dc46e87b35acc528aacd531',4294967299,0,'"attempt 2: matches the regex"');
INSERT INTO "mullwork_progress" VALUES('53ba4a0f2929a173d02e14dd',4294967296,0,'"attempt 1"');
INSERT INTO "mullwork_progress" VALUES('53ba4a0f2929a173d02e14dd',4294967297,0,'"attempt 1: does not match the regex"');
INSERT INTO "mullwork_progress" VALUES('53ba4a0f2929a173d02e14dd',4294967298,0,'"attempt 2"');
INSERT INTO "mullwork_progress" VALUES('53ba4a0f2929a173d02e14dd',4294967299,0,'"wrap-up"');
INSERT INTO "mullwork_progress" VALUES('4d1351246a96d9844d1c98e0',4294967296,0,'"attempt 1"');
INSERT INTO "mullwork_progress" VALUES('4d1351246a96d9844d1c98e0',4294967297,0,'"attempt 1: does not match the regex"');
INSERT INTO "mullwork_progress" VALUES('4d1351246a96d9844d1c98e0',4294967298,0,'"attempt 2"');
CREATE TABLE mullwork_results (
            run_id TEXT PRIMARY KEY REFERENCES mullwork_runs ON DELETE CASCADE,
            result TEXT NOT NULL
        );
INSERT INTO "mullwork_results" VALUES('8dc46e87b35acc528aacd531','{"run_id":"8dc46e87b35acc528aacd531","status":"completed","verdict":"verified","checked_by":["regex"],"answer":"42","truncated":false,"detail":"matches the regex on attempt 2","usage":{"calls":2,"input_tokens":15,"output_tokens":2,"usd":null,"seconds":0.01,"cached_tokens":0,"cache_write_tokens":0,"estimated":false},"trace":["attempt 1: does not match the regex","attempt 2: matches the regex"],"trace_uri":"mullwork://runs/8dc46e87b35acc528aacd531/trace","notes":[],"data":{}}');
INSERT INTO "mullwork_results" VALUES('53ba4a0f2929a173d02e14dd','{"run_id":"53ba4a0f2929a173d02e14dd","status":"stopped","verdict":"rejected","checked_by":["regex"],"answer":"41","truncated":false,"detail":"the calls budget ran out; does not match the regex on attempt 1","usage":{"calls":1,"input_tokens":2,"output_tokens":1,"usd":null,"seconds":0.01,"cached_tokens":0,"cache_write_tokens":0,"estimated":false},"trace":["attempt 1: does not match the regex"],"trace_uri":"mullwork://runs/53ba4a0f2929a173d02e14dd/trace","notes":[],"data":{}}');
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
INSERT INTO "mullwork_runs" VALUES('8dc46e87b35acc528aacd531','','5dd61b38787a3174169bd01112af529d2e880073777a2daa3776b375f458cae6','completed',NULL,2,0,1,0,0,NULL,NULL,0.0,17,1.79855665278511619564e+09,1.79855665280022954943e+09,'{"strategy":"retry","task":"completed","verdict":"verified","usage":{"calls":2,"input_tokens":15,"output_tokens":2,"usd":null,"seconds":0.01,"cached_tokens":0,"cache_write_tokens":0,"estimated":false}}');
INSERT INTO "mullwork_runs" VALUES('53ba4a0f2929a173d02e14dd','','7f3a9f7288957683e9ce2ced9f26db4a08be98ac819db44f2a3fdc96ba513ef0','stopped',NULL,2,0,1,0,0,NULL,NULL,0.0,3,1.79855665280171537392e+09,1.79855665280898284908e+09,'{"strategy":"retry","task":"stopped","verdict":"rejected","usage":{"calls":1,"input_tokens":2,"output_tokens":1,"usd":null,"seconds":0.01,"cached_tokens":0,"cache_write_tokens":0,"estimated":false}}');
INSERT INTO "mullwork_runs" VALUES('4d1351246a96d9844d1c98e0','','bab0c3e3dc7888636a4b6c5bd50249c0a52be098a032b910cac1059aa96cfcfd','running','9942192fa88fe895148e3639',1,0,1,0,0,NULL,NULL,0.0,0,1.798556652810327053e+09,1.79855665281044030182e+09,'{"strategy":"retry","task":"interrupted"}');
CREATE TABLE mullwork_spending (
            caller TEXT NOT NULL,
            at DOUBLE PRECISION NOT NULL,
            usd DOUBLE PRECISION NOT NULL,
            tokens BIGINT NOT NULL
        );
INSERT INTO "mullwork_spending" VALUES('',1.79855665280006408687e+09,0.0,17);
INSERT INTO "mullwork_spending" VALUES('',1.79855665280890202519e+09,0.0,3);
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
