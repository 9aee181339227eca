BEGIN TRANSACTION;
CREATE TABLE mullwork_calls (
            run_id TEXT PRIMARY KEY REFERENCES mullwork_runs ON DELETE CASCADE,
            workspace TEXT NOT NULL,
            arguments TEXT NOT NULL,
            job TEXT NOT NULL
        );
INSERT INTO "mullwork_calls" VALUES('d296b1347023009fdde94fcf','null','{}','{"strategy":"retry","task":{"text":"completed","system":null,"messages":[],"files":[],"requirements":"","follow_ups":[],"scope":null},"options":{},"check":{"json_schema":null,"required_fields":[],"grounded":[],"format":null,"regex":"^42$","min_length":null,"max_length":null,"python":null,"command":null,"args":[],"expect":"fix","rubric":null},"holdout":null,"budget":{"calls":null,"tokens":null,"usd":null,"seconds":null},"top_ups":[],"model":null,"tools":null,"each":[{"path":"row 1","file":null,"error":null,"messages":[],"row":{"id":"0007"}}],"notes":[]}');
INSERT INTO "mullwork_calls" VALUES('2ed4548e42f7e5ead6772f97','null','{}','{"strategy":"retry","task":{"text":"stopped","system":null,"messages":[],"files":[],"requirements":"","follow_ups":[],"scope":null},"options":{},"check":{"json_schema":null,"required_fields":[],"grounded":[],"format":null,"regex":"^42$","min_length":null,"max_length":null,"python":null,"command":null,"args":[],"expect":"fix","rubric":null},"holdout":null,"budget":{"calls":1,"tokens":null,"usd":null,"seconds":null},"top_ups":[],"model":null,"tools":null,"each":[{"path":"row 1","file":null,"error":null,"messages":[],"row":{"id":"0007"}}],"notes":[]}');
INSERT INTO "mullwork_calls" VALUES('838406e5613a1041a1417298','null','{}','{"strategy":"retry","task":{"text":"interrupted","system":null,"messages":[],"files":[],"requirements":"","follow_ups":[],"scope":null},"options":{},"check":{"json_schema":null,"required_fields":[],"grounded":[],"format":null,"regex":"^42$","min_length":null,"max_length":null,"python":null,"command":null,"args":[],"expect":"fix","rubric":null},"holdout":null,"budget":{"calls":null,"tokens":null,"usd":null,"seconds":null},"top_ups":[],"model":null,"tools":null,"each":[{"path":"row 1","file":null,"error":null,"messages":[],"row":{"id":"0007"}}],"notes":[]}');
CREATE TABLE mullwork_entries (
            run_id TEXT NOT NULL REFERENCES mullwork_runs ON DELETE CASCADE,
            key TEXT NOT NULL,
            place BIGINT NOT NULL,
            entry TEXT NOT NULL,
            PRIMARY KEY (run_id, key)
        );
INSERT INTO "mullwork_entries" VALUES('d296b1347023009fdde94fcf','0.0.0::0',4294967296,'{"id":"0.0.0","kind":"branch","digest":"","repeat":0,"label":"row 1","state":"done","request":{},"response":null,"spend":null,"started":0.0005,"ended":0.0288}');
INSERT INTO "mullwork_entries" VALUES('d296b1347023009fdde94fcf','0.0.0.0.0.0::0',4294967297,'{"id":"0.0.0.0.0.0","kind":"branch","digest":"","repeat":0,"label":"attempt 1","state":"done","request":{},"response":null,"spend":null,"started":0.0063,"ended":0.017}');
INSERT INTO "mullwork_entries" VALUES('d296b1347023009fdde94fcf','0.0.0.0.0.0.0.0:329fff0f27172ea3:0',4294967298,'{"id":"0.0.0.0.0.0.0.0","kind":"model","digest":"329fff0f27172ea3","repeat":0,"label":"","state":"done","request":{"model":"fake","messages":[{"role":"user","content":"The table''s row 1:\n```\nid: 0007\n```\n\ncompleted","tool_calls":[]}]},"response":{"text":"41","tool_calls":[],"reasoning":"","cut_off":false,"echo":{},"model":"fake","spend":{"input_tokens":12,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"notes":[]},"spend":{"input_tokens":12,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"started":0.008,"ended":0.0129}');
INSERT INTO "mullwork_entries" VALUES('d296b1347023009fdde94fcf','0.0.0.0.0.0.0.1::0',4294967300,'{"id":"0.0.0.0.0.0.0.1","kind":"attempt","digest":"","repeat":0,"label":"row 1","state":"done","request":{},"response":{"id":"0.0.0.0.0.0.0.1","label":"attempt 1","branch":"","answer":"41","reply":"41","error":null,"check_due":true,"check":{"outcome":"failed","score":0.0,"summary":"does not match the regex","feedback":"The answer does not match this regular expression: ^42$","error_type":"regex","data":{},"disputes":{}},"holdout_due":false,"holdout":null,"checked_by":["regex"],"rating":null,"critique":"","agreement":null,"data":{}},"spend":null,"started":0.0163,"ended":0.0163}');
INSERT INTO "mullwork_entries" VALUES('d296b1347023009fdde94fcf','0.0.0.0.0.0.0.2.0:bf19d5c6e2e903ca:0',4294967301,'{"id":"0.0.0.0.0.0.0.2.0","kind":"check","digest":"bf19d5c6e2e903ca","repeat":0,"label":"regex","state":"done","request":{},"response":{"outcome":"failed","score":0.0,"summary":"does not match the regex","feedback":"The answer does not match this regular expression: ^42$","error_type":"regex","data":{},"disputes":{}},"spend":null,"started":0.0143,"ended":0.0158}');
INSERT INTO "mullwork_entries" VALUES('d296b1347023009fdde94fcf','0.0.0.0.0.0.1::0',4294967304,'{"id":"0.0.0.0.0.0.1","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.0.0.0.0","summary":"does not match the regex","attempt":"0.0.0.0.0.0.0.1"},"spend":null,"started":0.0169,"ended":0.0169}');
INSERT INTO "mullwork_entries" VALUES('d296b1347023009fdde94fcf','0.0.0.0.0.1::0',4294967306,'{"id":"0.0.0.0.0.1","kind":"branch","digest":"","repeat":0,"label":"attempt 2","state":"done","request":{},"response":null,"spend":null,"started":0.0199,"ended":0.0285}');
INSERT INTO "mullwork_entries" VALUES('d296b1347023009fdde94fcf','0.0.0.0.0.1.0.0:0646dadbd512a703:0',4294967307,'{"id":"0.0.0.0.0.1.0.0","kind":"model","digest":"0646dadbd512a703","repeat":0,"label":"","state":"done","request":{"model":"fake","messages":[{"role":"user","content":"The table''s row 1:\n```\nid: 0007\n```\n\ncompleted\n\n(Try 2. Take care over the details.)","tool_calls":[]}]},"response":{"text":"42","tool_calls":[],"reasoning":"","cut_off":false,"echo":{},"model":"fake","spend":{"input_tokens":21,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"notes":[]},"spend":{"input_tokens":21,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"started":0.0207,"ended":0.0251}');
INSERT INTO "mullwork_entries" VALUES('d296b1347023009fdde94fcf','0.0.0.0.0.1.0.1::0',4294967309,'{"id":"0.0.0.0.0.1.0.1","kind":"attempt","digest":"","repeat":0,"label":"row 1","state":"done","request":{},"response":{"id":"0.0.0.0.0.1.0.1","label":"attempt 2","branch":"","answer":"42","reply":"42","error":null,"check_due":true,"check":{"outcome":"passed","score":1.0,"summary":"matches the regex","feedback":"","error_type":null,"data":{},"disputes":{}},"holdout_due":false,"holdout":null,"checked_by":["regex"],"rating":null,"critique":"","agreement":null,"data":{}},"spend":null,"started":0.0278,"ended":0.0278}');
INSERT INTO "mullwork_entries" VALUES('d296b1347023009fdde94fcf','0.0.0.0.0.1.0.2.0:11e6deb26927bcb3:0',4294967310,'{"id":"0.0.0.0.0.1.0.2.0","kind":"check","digest":"11e6deb26927bcb3","repeat":0,"label":"regex","state":"done","request":{},"response":{"outcome":"passed","score":1.0,"summary":"matches the regex","feedback":"","error_type":null,"data":{},"disputes":{}},"spend":null,"started":0.0265,"ended":0.0272}');
INSERT INTO "mullwork_entries" VALUES('d296b1347023009fdde94fcf','0.0.0.0.0.1.1::0',4294967313,'{"id":"0.0.0.0.0.1.1","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.0.0.0.1","summary":"matches the regex","attempt":"0.0.0.0.0.1.0.1"},"spend":null,"started":0.0284,"ended":0.0284}');
INSERT INTO "mullwork_entries" VALUES('d296b1347023009fdde94fcf','0.0.0.0.x.0::0',4294967315,'{"id":"0.0.0.0.x.0","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.0.0.0.1.0.1","won":true},"spend":null,"started":0.0287,"ended":0.0287}');
INSERT INTO "mullwork_entries" VALUES('d296b1347023009fdde94fcf','0.0.0.1::0',4294967316,'{"id":"0.0.0.1","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.0","summary":"verified: matches the regex on attempt 2","outcome":"passed"},"spend":null,"started":0.0288,"ended":0.0288}');
INSERT INTO "mullwork_entries" VALUES('d296b1347023009fdde94fcf','0.z::0',4294967318,'{"id":"0.z","kind":"order","digest":"","repeat":0,"label":"","state":"done","request":{},"response":0.0291,"spend":null,"started":0.0291,"ended":0.0291}');
INSERT INTO "mullwork_entries" VALUES('2ed4548e42f7e5ead6772f97','0.0.0::0',4294967296,'{"id":"0.0.0","kind":"branch","digest":"","repeat":0,"label":"row 1","state":"dropped","request":{},"response":null,"spend":null,"started":0.0005,"ended":0.0107}');
INSERT INTO "mullwork_entries" VALUES('2ed4548e42f7e5ead6772f97','0.0.0.0.0.0::0',4294967297,'{"id":"0.0.0.0.0.0","kind":"branch","digest":"","repeat":0,"label":"attempt 1","state":"done","request":{},"response":null,"spend":null,"started":0.0009,"ended":0.0094}');
INSERT INTO "mullwork_entries" VALUES('2ed4548e42f7e5ead6772f97','0.0.0.0.0.0.0.0:694854e75e91766c:0',4294967298,'{"id":"0.0.0.0.0.0.0.0","kind":"model","digest":"694854e75e91766c","repeat":0,"label":"","state":"done","request":{"model":"fake","messages":[{"role":"user","content":"The table''s row 1:\n```\nid: 0007\n```\n\nstopped","tool_calls":[]}]},"response":{"text":"41","tool_calls":[],"reasoning":"","cut_off":false,"echo":{},"model":"fake","spend":{"input_tokens":11,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"notes":[]},"spend":{"input_tokens":11,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"started":0.0017,"ended":0.0064}');
INSERT INTO "mullwork_entries" VALUES('2ed4548e42f7e5ead6772f97','0.0.0.0.0.0.0.1::0',4294967300,'{"id":"0.0.0.0.0.0.0.1","kind":"attempt","digest":"","repeat":0,"label":"row 1","state":"done","request":{},"response":{"id":"0.0.0.0.0.0.0.1","label":"attempt 1","branch":"","answer":"41","reply":"41","error":null,"check_due":true,"check":{"outcome":"failed","score":0.0,"summary":"does not match the regex","feedback":"The answer does not match this regular expression: ^42$","error_type":"regex","data":{},"disputes":{}},"holdout_due":false,"holdout":null,"checked_by":["regex"],"rating":null,"critique":"","agreement":null,"data":{}},"spend":null,"started":0.0087,"ended":0.0087}');
INSERT INTO "mullwork_entries" VALUES('2ed4548e42f7e5ead6772f97','0.0.0.0.0.0.0.2.0:bf19d5c6e2e903ca:0',4294967301,'{"id":"0.0.0.0.0.0.0.2.0","kind":"check","digest":"bf19d5c6e2e903ca","repeat":0,"label":"regex","state":"done","request":{},"response":{"outcome":"failed","score":0.0,"summary":"does not match the regex","feedback":"The answer does not match this regular expression: ^42$","error_type":"regex","data":{},"disputes":{}},"spend":null,"started":0.0076,"ended":0.0082}');
INSERT INTO "mullwork_entries" VALUES('2ed4548e42f7e5ead6772f97','0.0.0.0.0.0.1::0',4294967304,'{"id":"0.0.0.0.0.0.1","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.0.0.0.0","summary":"does not match the regex","attempt":"0.0.0.0.0.0.0.1"},"spend":null,"started":0.0093,"ended":0.0093}');
INSERT INTO "mullwork_entries" VALUES('2ed4548e42f7e5ead6772f97','0.0.0.0.0.1::0',4294967306,'{"id":"0.0.0.0.0.1","kind":"branch","digest":"","repeat":0,"label":"attempt 2","state":"dropped","request":{},"response":null,"spend":null,"started":0.0096,"ended":0.0105}');
INSERT INTO "mullwork_entries" VALUES('2ed4548e42f7e5ead6772f97','0.0.0.0.0.1.0.w0::0',4294967307,'{"id":"0.0.0.0.0.1.0.w0","kind":"branch","digest":"","repeat":0,"label":"wrap-up","state":"done","request":{},"response":null,"spend":null,"started":0.0105,"ended":0.0105}');
INSERT INTO "mullwork_entries" VALUES('2ed4548e42f7e5ead6772f97','0.0.0.0.x.0::0',4294967308,'{"id":"0.0.0.0.x.0","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.0.0.0.0.0.1","won":true},"spend":null,"started":0.0106,"ended":0.0106}');
INSERT INTO "mullwork_entries" VALUES('2ed4548e42f7e5ead6772f97','0.0.0.1::0',4294967309,'{"id":"0.0.0.1","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.0","summary":"rejected: the calls budget ran out; does not match the regex on attempt 1","outcome":"failed"},"spend":null,"started":0.0107,"ended":0.0107}');
INSERT INTO "mullwork_entries" VALUES('2ed4548e42f7e5ead6772f97','0.z::0',4294967311,'{"id":"0.z","kind":"order","digest":"","repeat":0,"label":"","state":"done","request":{},"response":0.0108,"spend":null,"started":0.0108,"ended":0.0108}');
INSERT INTO "mullwork_entries" VALUES('838406e5613a1041a1417298','0.0.0::0',4294967296,'{"id":"0.0.0","kind":"branch","digest":"","repeat":0,"label":"row 1","state":"started","request":{},"response":null,"spend":null,"started":0.0003,"ended":null}');
INSERT INTO "mullwork_entries" VALUES('838406e5613a1041a1417298','0.0.0.0.0.0::0',4294967297,'{"id":"0.0.0.0.0.0","kind":"branch","digest":"","repeat":0,"label":"attempt 1","state":"done","request":{},"response":null,"spend":null,"started":0.0007,"ended":0.0082}');
INSERT INTO "mullwork_entries" VALUES('838406e5613a1041a1417298','0.0.0.0.0.0.0.0:7577fc55bb5d212d:0',4294967298,'{"id":"0.0.0.0.0.0.0.0","kind":"model","digest":"7577fc55bb5d212d","repeat":0,"label":"","state":"done","request":{"model":"fake","messages":[{"role":"user","content":"The table''s row 1:\n```\nid: 0007\n```\n\ninterrupted","tool_calls":[]}]},"response":{"text":"41","tool_calls":[],"reasoning":"","cut_off":false,"echo":{},"model":"fake","spend":{"input_tokens":12,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"notes":[]},"spend":{"input_tokens":12,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"started":0.0013,"ended":0.0054}');
INSERT INTO "mullwork_entries" VALUES('838406e5613a1041a1417298','0.0.0.0.0.0.0.1::0',4294967300,'{"id":"0.0.0.0.0.0.0.1","kind":"attempt","digest":"","repeat":0,"label":"row 1","state":"done","request":{},"response":{"id":"0.0.0.0.0.0.0.1","label":"attempt 1","branch":"","answer":"41","reply":"41","error":null,"check_due":true,"check":{"outcome":"failed","score":0.0,"summary":"does not match the regex","feedback":"The answer does not match this regular expression: ^42$","error_type":"regex","data":{},"disputes":{}},"holdout_due":false,"holdout":null,"checked_by":["regex"],"rating":null,"critique":"","agreement":null,"data":{}},"spend":null,"started":0.0076,"ended":0.0076}');
INSERT INTO "mullwork_entries" VALUES('838406e5613a1041a1417298','0.0.0.0.0.0.0.2.0:bf19d5c6e2e903ca:0',4294967301,'{"id":"0.0.0.0.0.0.0.2.0","kind":"check","digest":"bf19d5c6e2e903ca","repeat":0,"label":"regex","state":"done","request":{},"response":{"outcome":"failed","score":0.0,"summary":"does not match the regex","feedback":"The answer does not match this regular expression: ^42$","error_type":"regex","data":{},"disputes":{}},"spend":null,"started":0.0065,"ended":0.0071}');
INSERT INTO "mullwork_entries" VALUES('838406e5613a1041a1417298','0.0.0.0.0.0.1::0',4294967304,'{"id":"0.0.0.0.0.0.1","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.0.0.0.0","summary":"does not match the regex","attempt":"0.0.0.0.0.0.0.1"},"spend":null,"started":0.0082,"ended":0.0082}');
INSERT INTO "mullwork_entries" VALUES('838406e5613a1041a1417298','0.0.0.0.0.1::0',4294967306,'{"id":"0.0.0.0.0.1","kind":"branch","digest":"","repeat":0,"label":"attempt 2","state":"started","request":{},"response":null,"spend":null,"started":0.0084,"ended":null}');
INSERT INTO "mullwork_entries" VALUES('838406e5613a1041a1417298','0.0.0.0.0.1.0.0:8107a0bd01f224c8:0',4294967307,'{"id":"0.0.0.0.0.1.0.0","kind":"model","digest":"8107a0bd01f224c8","repeat":0,"label":"","state":"started","request":{"model":"fake","messages":[{"role":"user","content":"The table''s row 1:\n```\nid: 0007\n```\n\ninterrupted\n\n(Try 2. Take care over the details.)","tool_calls":[]}]},"response":null,"spend":{"input_tokens":69,"output_tokens":8192,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":true},"started":0.009,"ended":null}');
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
INSERT INTO "mullwork_progress" VALUES('d296b1347023009fdde94fcf',4294967296,0,'"row 1"');
INSERT INTO "mullwork_progress" VALUES('d296b1347023009fdde94fcf',4294967297,0,'"attempt 1"');
INSERT INTO "mullwork_progress" VALUES('d296b1347023009fdde94fcf',4294967298,0,'"row 1, attempt 1: does not match the regex"');
INSERT INTO "mullwork_progress" VALUES('d296b1347023009fdde94fcf',4294967299,0,'"attempt 2"');
INSERT INTO "mullwork_progress" VALUES('d296b1347023009fdde94fcf',4294967300,0,'"row 1, attempt 2: matches the regex"');
INSERT INTO "mullwork_progress" VALUES('2ed4548e42f7e5ead6772f97',4294967296,0,'"row 1"');
INSERT INTO "mullwork_progress" VALUES('2ed4548e42f7e5ead6772f97',4294967297,0,'"attempt 1"');
INSERT INTO "mullwork_progress" VALUES('2ed4548e42f7e5ead6772f97',4294967298,0,'"row 1, attempt 1: does not match the regex"');
INSERT INTO "mullwork_progress" VALUES('2ed4548e42f7e5ead6772f97',4294967299,0,'"attempt 2"');
INSERT INTO "mullwork_progress" VALUES('2ed4548e42f7e5ead6772f97',4294967300,0,'"wrap-up"');
INSERT INTO "mullwork_progress" VALUES('838406e5613a1041a1417298',4294967296,0,'"row 1"');
INSERT INTO "mullwork_progress" VALUES('838406e5613a1041a1417298',4294967297,0,'"attempt 1"');
INSERT INTO "mullwork_progress" VALUES('838406e5613a1041a1417298',4294967298,0,'"row 1, attempt 1: does not match the regex"');
INSERT INTO "mullwork_progress" VALUES('838406e5613a1041a1417298',4294967299,0,'"attempt 2"');
CREATE TABLE mullwork_results (
            run_id TEXT PRIMARY KEY REFERENCES mullwork_runs ON DELETE CASCADE,
            result TEXT NOT NULL
        );
INSERT INTO "mullwork_results" VALUES('d296b1347023009fdde94fcf','{"run_id":"d296b1347023009fdde94fcf","status":"completed","verdict":"verified","checked_by":["regex"],"answer":"{\"file\": \"row 1\", \"verdict\": \"verified\", \"answer\": \"42\", \"detail\": \"matches the regex on attempt 2\", \"checked_by\": [\"regex\"]}","truncated":false,"detail":"1 rows: 1 verified","usage":{"calls":2,"input_tokens":33,"output_tokens":2,"usd":null,"seconds":0.03,"cached_tokens":0,"cache_write_tokens":0,"estimated":false},"trace":["row 1: verified: matches the regex on attempt 2","  attempt 1: does not match the regex","  attempt 2: matches the regex"],"trace_uri":"mullwork://runs/d296b1347023009fdde94fcf/trace","notes":[],"data":{"counts":{"verified":1},"items":[{"file":"row 1","verdict":"verified","answer":"42","detail":"matches the regex on attempt 2","checked_by":["regex"],"index":0,"row":{"id":"0007"}}]}}');
INSERT INTO "mullwork_results" VALUES('2ed4548e42f7e5ead6772f97','{"run_id":"2ed4548e42f7e5ead6772f97","status":"stopped","verdict":"rejected","checked_by":["regex"],"answer":"{\"file\": \"row 1\", \"verdict\": \"rejected\", \"answer\": \"41\", \"detail\": \"the calls budget ran out; does not match the regex on attempt 1\", \"checked_by\": [\"regex\"]}","truncated":false,"detail":"the calls budget ran out; 1 rows: 1 rejected","usage":{"calls":1,"input_tokens":11,"output_tokens":1,"usd":null,"seconds":0.01,"cached_tokens":0,"cache_write_tokens":0,"estimated":false},"trace":["row 1: rejected: the calls budget ran out; does not match the regex on attempt 1","  attempt 1: does not match the regex"],"trace_uri":"mullwork://runs/2ed4548e42f7e5ead6772f97/trace","notes":[],"data":{"counts":{"rejected":1},"items":[{"file":"row 1","verdict":"rejected","answer":"41","detail":"the calls budget ran out; does not match the regex on attempt 1","checked_by":["regex"],"index":0,"row":{"id":"0007"}}]}}');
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
INSERT INTO "mullwork_runs" VALUES('d296b1347023009fdde94fcf','','8f14e2c1974a323fb84eb6688bdde82e6ac39aed3fe99a408c9e3b6c03ba9d98','completed',NULL,2,0,1,0,0,NULL,NULL,0.0,35,1.79861317540507102013e+09,1.79861317543917179108e+09,'{"strategy":"retry","task":"completed","verdict":"verified","usage":{"calls":2,"input_tokens":33,"output_tokens":2,"usd":null,"seconds":0.03,"cached_tokens":0,"cache_write_tokens":0,"estimated":false}}');
INSERT INTO "mullwork_runs" VALUES('2ed4548e42f7e5ead6772f97','','b6fcab36c724b0c950dadd0ecfb564fe1a48289b66ca59aa9b1773950d3e3f9a','stopped',NULL,2,0,1,0,0,NULL,NULL,0.0,12,1.79861317544275140759e+09,1.79861317545691752435e+09,'{"strategy":"retry","task":"stopped","verdict":"rejected","usage":{"calls":1,"input_tokens":11,"output_tokens":1,"usd":null,"seconds":0.01,"cached_tokens":0,"cache_write_tokens":0,"estimated":false}}');
INSERT INTO "mullwork_runs" VALUES('838406e5613a1041a1417298','','49585eacda051ff16d05112abfa2b2e55def5bef8086528089ea429d3bbe6337','running','e7ca26411238ad4d5e47b759',1,0,1,0,0,NULL,NULL,0.0,0,1.79861317546022319796e+09,1.79861317546045851702e+09,'{"strategy":"retry","task":"interrupted"}');
CREATE TABLE mullwork_spending (
            caller TEXT NOT NULL,
            at DOUBLE PRECISION NOT NULL,
            usd DOUBLE PRECISION NOT NULL,
            tokens BIGINT NOT NULL
        );
INSERT INTO "mullwork_spending" VALUES('',1.79861317543882799152e+09,0.0,35);
INSERT INTO "mullwork_spending" VALUES('',1.79861317545677685736e+09,0.0,12);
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
