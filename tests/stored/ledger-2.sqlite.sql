PRAGMA journal_mode = WAL;
BEGIN TRANSACTION;
CREATE TABLE airship_approvals (
	sync_id BIGINT NOT NULL, 
	guard TEXT NOT NULL, 
	rows BIGINT NOT NULL, 
	run TEXT NOT NULL, 
	settings TEXT NOT NULL, 
	at BIGINT NOT NULL, 
	PRIMARY KEY (sync_id, guard)
);
CREATE TABLE airship_changes (
	id INTEGER NOT NULL, 
	sync_id BIGINT NOT NULL, 
	seq BIGINT NOT NULL, 
	action TEXT NOT NULL, 
	novelty INTEGER NOT NULL, 
	effect INTEGER NOT NULL, 
	is_extra BOOLEAN NOT NULL, 
	since BIGINT, 
	kept_at BIGINT, 
	reason TEXT, 
	"key" TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	item TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	occurred BIGINT NOT NULL, 
	body TEXT, 
	source TEXT, 
	request TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "airship_changes" VALUES(1,23636609398591,4,'send',0,1,0,1750000000,1750000000,NULL,'7','','','',0,NULL,NULL,'{"audience":{"segment":"00000000-0000-4000-8000-00000000dead"},"notification":{"alert":"u7 newsletter"},"device_types":["ios","android"]}');
INSERT INTO "airship_changes" VALUES(2,23636609398591,5,'send',0,1,0,NULL,NULL,NULL,'12','','','',0,NULL,NULL,'{"audience":{"segment":"00000000-0000-4000-8000-000000000001"},"notification":{"alert":"u12 newsletter"},"device_types":["ios","android"]}');
CREATE TABLE airship_consents (
	hash TEXT NOT NULL, 
	consent TEXT NOT NULL, 
	PRIMARY KEY (hash)
)
 WITHOUT ROWID

;
INSERT INTO "airship_consents" VALUES('2550c06be1780bef6795f47bdc2de155','{"opted_in_at":1799076667}');
INSERT INTO "airship_consents" VALUES('539a81cc3ff149b2113f5cf91147d8ec','{"opted_in_at":1799076667}');
INSERT INTO "airship_consents" VALUES('555bd65e765e644389798785d07b9d1d','{"opted_in_at":1799076667}');
INSERT INTO "airship_consents" VALUES('799c4e472e1fe933d4c17fc0891d64a7','{"choices":{"":3413386800},"opted_in_at":1799076669}');
INSERT INTO "airship_consents" VALUES('a8cafc01224a9b2ff475adbbae1abb93','{"choices":{"":3413386800},"opted_in_at":1799076669}');
INSERT INTO "airship_consents" VALUES('b2d6026fc2aed00383d23a1cfcb9a69f','{"choices":{"":3413386800},"opted_in_at":1799076669}');
CREATE TABLE airship_history (
	sync_id BIGINT NOT NULL, 
	run TEXT NOT NULL, 
	at BIGINT NOT NULL, 
	seq BIGINT NOT NULL, 
	"key" TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	item TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	action TEXT NOT NULL, 
	outcome INTEGER NOT NULL, 
	reason TEXT, 
	operation_id TEXT, 
	push_id TEXT
);
INSERT INTO "airship_history" VALUES(84892425977081,'445757ea-c4e0-4b51-a05c-30b890ca4deb',1750000000,4,'7','u7','','','send',2,'Column `plan` holds an object or array where a single value is needed. Got {}.',NULL,NULL);
INSERT INTO "airship_history" VALUES(129970737667653,'76b94828-5a55-49b9-b935-238ee89ca68b',1750000000,4,'7','b7','["named_users","unknown","newsletter"]','','send',2,'Could not parse request body: The following tag groups do not exist: unknown',NULL,NULL);
INSERT INTO "airship_history" VALUES(87922161695645,'7e38cec2-cd4b-4914-bab0-72a2e5b61e91',1750000000,4,'7','b7','["unknown","app"]','','send',2,'Could not parse request body: The subscription list ''unknown'' does not exist (at scoped)',NULL,NULL);
INSERT INTO "airship_history" VALUES(87922161695645,'7e38cec2-cd4b-4914-bab0-72a2e5b61e91',1750000000,1,'0','u0','["newsletter","app"]','','send',1,NULL,'16941932-a902-4785-b40d-21fba4469447',NULL);
INSERT INTO "airship_history" VALUES(87922161695645,'7e38cec2-cd4b-4914-bab0-72a2e5b61e91',1750000000,2,'2','u1','["newsletter","app"]','','send',1,NULL,'bc007ac9-bb92-4322-ad2d-cfcd0e2726f3',NULL);
INSERT INTO "airship_history" VALUES(87922161695645,'7e38cec2-cd4b-4914-bab0-72a2e5b61e91',1750000000,3,'4','u2','["newsletter","app"]','','send',1,NULL,'ede8a555-3360-4b4a-b83b-6e85e1d830a3',NULL);
INSERT INTO "airship_history" VALUES(91159550183299,'bb38c6ff-b680-4021-a85a-64d7fcb24967',1750000000,1,'0','u0','','','send',1,NULL,'5615cc81-32b2-473d-8639-6538f0977962',NULL);
INSERT INTO "airship_history" VALUES(91159550183299,'bb38c6ff-b680-4021-a85a-64d7fcb24967',1750000000,2,'2','u2','','','send',1,NULL,'5615cc81-32b2-473d-8639-6538f0977962',NULL);
INSERT INTO "airship_history" VALUES(91159550183299,'bb38c6ff-b680-4021-a85a-64d7fcb24967',1750000000,3,'4','u4','','','send',1,NULL,'5615cc81-32b2-473d-8639-6538f0977962',NULL);
INSERT INTO "airship_history" VALUES(91159550183299,'bb38c6ff-b680-4021-a85a-64d7fcb24967',1750000000,4,'7','u7','','','send',2,'Column `event_name` is longer than 255 characters. Got ''xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx….',NULL,NULL);
INSERT INTO "airship_history" VALUES(26658210692341,'c197f03a-5e58-4582-ae0d-63e91984f8a5',1750000000,1,'0','u0','','','send',1,NULL,'801989ac-ae46-4aea-87a3-87138b993ba4','084646b2-5079-4c3b-b4ab-f565c460ad8f');
INSERT INTO "airship_history" VALUES(26658210692341,'c197f03a-5e58-4582-ae0d-63e91984f8a5',1750000000,2,'2','u2','','','send',1,NULL,'801989ac-ae46-4aea-87a3-87138b993ba4','5dfd9623-9cac-4203-874e-8bee9494e122');
INSERT INTO "airship_history" VALUES(26658210692341,'c197f03a-5e58-4582-ae0d-63e91984f8a5',1750000000,3,'4','u4','','','send',1,NULL,'095abc10-f73b-432b-ad08-7b317dc3a1d8','e5d662f0-6d23-4876-9ac6-fe471d1f3fbc');
INSERT INTO "airship_history" VALUES(26658210692341,'c197f03a-5e58-4582-ae0d-63e91984f8a5',1750000000,4,'7','u7','','','send',2,'Could not parse request body: There is no app template with the ID 00000000-0000-4000-8000-00000000dead (at template)',NULL,NULL);
INSERT INTO "airship_history" VALUES(23636609398591,'6c3403c1-15ad-4726-9319-570b14ffcf93',1750000000,1,'0','','','','send',1,NULL,'d0e137da-0230-4b52-8b90-6c07acb9592f','eed34182-342f-4806-a77d-fefbd4040cbe');
INSERT INTO "airship_history" VALUES(23636609398591,'6c3403c1-15ad-4726-9319-570b14ffcf93',1750000000,2,'2','','','','send',1,NULL,'6dc15914-6249-4cc6-aa15-98a5f99e5130','670dbb43-54f4-420b-bb7c-86a63a5c169d');
INSERT INTO "airship_history" VALUES(23636609398591,'6c3403c1-15ad-4726-9319-570b14ffcf93',1750000000,3,'4','','','','send',1,NULL,'2e841d56-2c6c-4f5b-ada9-799cef09011a','ade36ee6-7c67-48cb-9e5c-dbae19abca74');
INSERT INTO "airship_history" VALUES(23636609398591,'6c3403c1-15ad-4726-9319-570b14ffcf93',1750000000,4,'7','','','','send',2,'Could not parse request body: Unknown or invalid segment: 00000000-0000-4000-8000-00000000dead (at audience)',NULL,NULL);
INSERT INTO "airship_history" VALUES(49863797266077,'6bcebd11-b5ca-4c53-89e4-7f89a72ed300',1750000001,4,'7','','','','send',2,'Column `named_user_id` is longer than 128 characters. Got ''xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx….',NULL,NULL);
INSERT INTO "airship_history" VALUES(73306167424748,'7f4ad5dc-fbd5-460b-b864-e5f7e3248b89',1750000000,1,'0','15035550000','12345','','send',1,NULL,'468e6815-aee4-4116-9d45-ba0f46be9e6a',NULL);
INSERT INTO "airship_history" VALUES(73306167424748,'7f4ad5dc-fbd5-460b-b864-e5f7e3248b89',1750000000,2,'2','15035550002','12345','','send',1,NULL,'5d62e37c-916f-4ab2-8ced-67786c40021d',NULL);
INSERT INTO "airship_history" VALUES(73306167424748,'7f4ad5dc-fbd5-460b-b864-e5f7e3248b89',1750000000,3,'4','15035550004','12345','','send',1,NULL,'a5605aa5-5fdd-40b6-a598-2dbcecf0e6f7',NULL);
INSERT INTO "airship_history" VALUES(73306167424748,'7f4ad5dc-fbd5-460b-b864-e5f7e3248b89',1750000000,4,'7','15035550007','','','send',2,'Column `plan` holds an object or array where a single value is needed. Got {}.',NULL,NULL);
INSERT INTO "airship_history" VALUES(25602076311273,'b8048d09-01f5-4493-bd3f-d5f16f3cef93',1750000000,1,'','','','','remove',1,NULL,'2f688d72-fa39-491f-af88-51fc16fc9fe7',NULL);
INSERT INTO "airship_history" VALUES(26658210692341,'d9d24ba0-49af-46cd-8d42-c76f0b15f821',1750000000,5,'10','u10','','','send',6,'Airship answered 500 to POST http://127.0.0.1:1/api/push: Internal Server Error.',NULL,NULL);
CREATE TABLE airship_ledger (
	format_version INTEGER NOT NULL, 
	erasures BIGINT DEFAULT 0 NOT NULL, 
	needs_scrub BOOLEAN DEFAULT false NOT NULL
);
INSERT INTO "airship_ledger" VALUES(2,1,0);
CREATE TABLE airship_lines (
	sync_id BIGINT NOT NULL, 
	"key" TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	item TEXT NOT NULL, 
	body TEXT, 
	owner TEXT NOT NULL, 
	occurred BIGINT NOT NULL, 
	source TEXT, 
	seq BIGINT NOT NULL, 
	first_seq BIGINT NOT NULL, 
	status INTEGER NOT NULL, 
	at BIGINT NOT NULL, 
	receipt BIGINT, 
	PRIMARY KEY (sync_id, "key", subject, item)
)
 WITHOUT ROWID

;
INSERT INTO "airship_lines" VALUES(23636609398591,'0','','',NULL,'',0,NULL,1,1,0,1750000000,NULL);
INSERT INTO "airship_lines" VALUES(23636609398591,'2','','',NULL,'',0,NULL,2,2,0,1750000000,NULL);
INSERT INTO "airship_lines" VALUES(23636609398591,'4','','',NULL,'',0,NULL,3,3,0,1750000000,NULL);
INSERT INTO "airship_lines" VALUES(25602076311273,'
624b60c58c9d8bfb6ff1886c2fd605d2','','d517d2ad0f52191b96be97f8a3f3b03b',NULL,'',0,'ba5d59b01b01 ba5d59b01b01 ',1,1,0,1750000000,NULL);
INSERT INTO "airship_lines" VALUES(26658210692341,'0','u0','',NULL,'',0,NULL,1,1,0,1750000000,NULL);
INSERT INTO "airship_lines" VALUES(26658210692341,'10','u10','',NULL,'',0,NULL,5,5,1,1750000000,NULL);
INSERT INTO "airship_lines" VALUES(26658210692341,'2','u2','',NULL,'',0,NULL,2,2,0,1750000000,NULL);
INSERT INTO "airship_lines" VALUES(26658210692341,'4','u4','',NULL,'',0,NULL,3,3,0,1750000000,NULL);
INSERT INTO "airship_lines" VALUES(49863797266077,'0','u0','','named_user,u0
','',0,NULL,1,1,0,1750000001,2);
INSERT INTO "airship_lines" VALUES(49863797266077,'2','u2','','named_user,u2
','',0,NULL,2,2,0,1750000001,2);
INSERT INTO "airship_lines" VALUES(49863797266077,'4','u4','','named_user,u4
','',0,NULL,3,3,0,1750000001,2);
INSERT INTO "airship_lines" VALUES(73306167424748,'0','15035550000','12345','{"channel":{"opted_in":"2024-01-31T09:30:00"},"attributes":{"plan":"newsletter"}}','',0,NULL,1,1,0,1750000000,NULL);
INSERT INTO "airship_lines" VALUES(73306167424748,'2','15035550002','12345','{"channel":{"opted_in":"2024-01-31T09:30:00"},"attributes":{"plan":"newsletter"}}','',0,NULL,2,2,0,1750000000,NULL);
INSERT INTO "airship_lines" VALUES(73306167424748,'4','15035550004','12345','{"channel":{"opted_in":"2024-01-31T09:30:00"},"attributes":{"plan":"newsletter"}}','',0,NULL,3,3,0,1750000000,NULL);
INSERT INTO "airship_lines" VALUES(84892425977081,'0','u0','','{"attributes":{"plan":"newsletter"}}','',0,NULL,1,1,0,1750000000,4);
INSERT INTO "airship_lines" VALUES(84892425977081,'2','u2','','{"attributes":{"plan":"newsletter"}}','',0,NULL,2,2,0,1750000000,6);
INSERT INTO "airship_lines" VALUES(84892425977081,'4','u4','','{"attributes":{"plan":"newsletter"}}','',0,NULL,3,3,0,1750000000,5);
INSERT INTO "airship_lines" VALUES(84892425977081,'7','u7','','','',0,NULL,4,4,2,1750000000,NULL);
INSERT INTO "airship_lines" VALUES(87922161695645,'0','u0','["newsletter","app"]','','',0,NULL,1,1,0,1750000000,NULL);
INSERT INTO "airship_lines" VALUES(87922161695645,'2','u1','["newsletter","app"]','','',0,NULL,2,2,0,1750000000,NULL);
INSERT INTO "airship_lines" VALUES(87922161695645,'4','u2','["newsletter","app"]','','',0,NULL,3,3,0,1750000000,NULL);
INSERT INTO "airship_lines" VALUES(91159550183299,'0','u0','',NULL,'',0,NULL,1,1,0,1750000000,NULL);
INSERT INTO "airship_lines" VALUES(91159550183299,'2','u2','',NULL,'',0,NULL,2,2,0,1750000000,NULL);
INSERT INTO "airship_lines" VALUES(91159550183299,'4','u4','',NULL,'',0,NULL,3,3,0,1750000000,NULL);
INSERT INTO "airship_lines" VALUES(99707234520631,'0','u0','',NULL,'',0,NULL,1,1,2,1750000000,NULL);
INSERT INTO "airship_lines" VALUES(99707234520631,'2','u2','',NULL,'',0,NULL,2,2,2,1750000000,NULL);
INSERT INTO "airship_lines" VALUES(99707234520631,'4','u4','',NULL,'',0,NULL,3,3,2,1750000000,NULL);
INSERT INTO "airship_lines" VALUES(99707234520631,'7','u7','',NULL,'',0,NULL,4,4,2,1750000000,NULL);
INSERT INTO "airship_lines" VALUES(129970737667653,'0','u0','["named_users","crm","newsletter"]','named_user_id','',0,NULL,1,1,0,1750000000,3);
INSERT INTO "airship_lines" VALUES(129970737667653,'2','u1','["named_users","crm","newsletter"]','named_user_id','',0,NULL,2,2,0,1750000000,3);
INSERT INTO "airship_lines" VALUES(129970737667653,'4','u2','["named_users","crm","newsletter"]','named_user_id','',0,NULL,3,3,0,1750000000,3);
CREATE TABLE airship_operations (
	sync_id BIGINT NOT NULL, 
	number BIGINT NOT NULL, 
	run TEXT NOT NULL, 
	at BIGINT NOT NULL, 
	operation_id TEXT, 
	PRIMARY KEY (sync_id, number)
)
 WITHOUT ROWID

;
INSERT INTO "airship_operations" VALUES(25602076311273,2,'b8048d09-01f5-4493-bd3f-d5f16f3cef93',1750000000,'2f688d72-fa39-491f-af88-51fc16fc9fe7');
INSERT INTO "airship_operations" VALUES(49863797266077,2,'6bcebd11-b5ca-4c53-89e4-7f89a72ed300',1750000001,'4964ef57-3967-482c-8784-a1b64323db8a');
INSERT INTO "airship_operations" VALUES(84892425977081,4,'445757ea-c4e0-4b51-a05c-30b890ca4deb',1750000000,NULL);
INSERT INTO "airship_operations" VALUES(84892425977081,5,'445757ea-c4e0-4b51-a05c-30b890ca4deb',1750000000,NULL);
INSERT INTO "airship_operations" VALUES(84892425977081,6,'445757ea-c4e0-4b51-a05c-30b890ca4deb',1750000000,NULL);
INSERT INTO "airship_operations" VALUES(129970737667653,3,'76b94828-5a55-49b9-b935-238ee89ca68b',1750000000,NULL);
CREATE TABLE airship_plans (
	sync_id BIGINT NOT NULL, 
	terms TEXT NOT NULL, 
	PRIMARY KEY (sync_id)
);
INSERT INTO "airship_plans" VALUES(23636609398591,'{"run":"e19dfe5a-e8e7-4ff7-9a7a-0c6a23c54448","settings":"b4687a61576b6cf1198ef040e59004da","unsent_as":"failed","keeps_unsent":true,"columns":["id","plan","segment_id","who"],"used":["id","plan","segment_id","who"],"origin":[{},[],{},"rows",false,[]],"one_change_a_row":true,"overtaken_by":null,"keeps_history":true,"logs_every_send":true,"mirrors":[],"uninstalls":false,"on_request":false,"subjects_are_users":false,"erasures":1}');
CREATE TABLE airship_problems (
	sync_id BIGINT NOT NULL, 
	seq BIGINT NOT NULL, 
	"key" TEXT, 
	subject TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	action TEXT NOT NULL, 
	standing TEXT NOT NULL, 
	reason TEXT, 
	since BIGINT, 
	reported BOOLEAN NOT NULL, 
	occurred BIGINT NOT NULL, 
	run TEXT NOT NULL, 
	at BIGINT NOT NULL, 
	settings TEXT NOT NULL, 
	record TEXT, 
	PRIMARY KEY (sync_id, seq)
);
INSERT INTO "airship_problems" VALUES(87922161695645,4,'7','b7','','send','rejected','Could not parse request body: The subscription list ''unknown'' does not exist (at scoped)',1750000000,1,0,'7e38cec2-cd4b-4914-bab0-72a2e5b61e91',1750000000,'c59a3d8177302d6d1a6ad33b461cc9dd','[{"id":7,"named_user_id":"b7","lists":"unknown"},[],{},"rows",false,[]]');
INSERT INTO "airship_problems" VALUES(91159550183299,4,'7','u7','','send','rejected','Column `event_name` is longer than 255 characters. Got ''xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx….',1750000000,1,0,'a51fc1e9-7242-46e8-8ca1-223580336a2e',1750000000,'6860be06b49156a823ff2160dbde5480','[{"id":7,"named_user_id":"u7","event_name":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"},[],{},"rows",false,[]]');
INSERT INTO "airship_problems" VALUES(26658210692341,4,'7','u7','','send','rejected','Could not parse request body: There is no app template with the ID 00000000-0000-4000-8000-00000000dead (at template)',1750000000,1,0,'d9d24ba0-49af-46cd-8d42-c76f0b15f821',1750000000,'5a7b644a2ef1f5e1c07092b898244044','[{"id":7,"named_user_id":"u7","plan":"newsletter","template_id":"00000000-0000-4000-8000-00000000dead"},[],{},"rows",false,[]]');
INSERT INTO "airship_problems" VALUES(23636609398591,4,'7','','','send','rejected','Could not parse request body: Unknown or invalid segment: 00000000-0000-4000-8000-00000000dead (at audience)',1750000000,1,0,'6c3403c1-15ad-4726-9319-570b14ffcf93',1750000000,'b4687a61576b6cf1198ef040e59004da','[{"id":7,"who":"u7","plan":"newsletter","segment_id":"00000000-0000-4000-8000-00000000dead"},[],{},"rows",false,[]]');
INSERT INTO "airship_problems" VALUES(49863797266077,4,'7','','','send','rejected','Column `named_user_id` is longer than 128 characters. Got ''xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx….',1750000001,1,0,'6bcebd11-b5ca-4c53-89e4-7f89a72ed300',1750000001,'194388145d2f4f5b10bef23c9d62ba38','[{"id":7,"named_user_id":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"},[],{},"rows",false,[]]');
INSERT INTO "airship_problems" VALUES(73306167424748,4,'7','15035550007','','send','rejected','Column `plan` holds an object or array where a single value is needed. Got {}.',1750000000,1,0,'7f4ad5dc-fbd5-460b-b864-e5f7e3248b89',1750000000,'cfc8c7d74f955a738ca4ae24f47d0029','[{"id":7,"msisdn":"15035550007","plan":{},"sms_sender":"12345","opted_in":"2024-01-31T09:30:00Z"},[],{},"rows",false,[]]');
INSERT INTO "airship_problems" VALUES(26658210692341,5,'10','u10','','send','in doubt','Airship answered 500 to POST http://127.0.0.1:1/api/push: Internal Server Error.',1750000000,1,0,'d9d24ba0-49af-46cd-8d42-c76f0b15f821',1750000000,'5a7b644a2ef1f5e1c07092b898244044','[{"id":10,"named_user_id":"u10","plan":"newsletter","template_id":"00000000-0000-4000-8000-000000000011"},[],{},"rows",false,[]]');
INSERT INTO "airship_problems" VALUES(91159550183299,5,'14','u14','','send','failed',NULL,NULL,1,0,'a51fc1e9-7242-46e8-8ca1-223580336a2e',1750000000,'6860be06b49156a823ff2160dbde5480','[{"id":14,"named_user_id":"u14","event_name":"newsletter"},[],{},"rows",false,[]]');
INSERT INTO "airship_problems" VALUES(26658210692341,6,'14','u14','','send','failed',NULL,NULL,1,0,'4f4993fa-2f65-488a-a1df-7f11e0f6d16f',1750000000,'5a7b644a2ef1f5e1c07092b898244044','[{"id":14,"named_user_id":"u14","plan":"newsletter","template_id":"00000000-0000-4000-8000-000000000011"},[],{},"rows",false,[]]');
INSERT INTO "airship_problems" VALUES(99707234520631,5,'14','u14','','send','failed',NULL,NULL,1,0,'7f83fb86-a3df-4cbc-a428-9f8e4898183f',1750000000,'73819976a67c9ecc92d0a2d376a2939d','[{"id":14,"named_user_id":"u14","entrance_id":"newsletter"},[],{},"rows",false,[]]');
INSERT INTO "airship_problems" VALUES(84892425977081,3,'4','u4','','remove','failed',NULL,NULL,1,0,'3ceb3980-6023-444a-8923-fdb73da887a5',1750000000,'53734a0a1c18cc020528c88a249b8839',NULL);
INSERT INTO "airship_problems" VALUES(84892425977081,7,'7','u7','','send','rejected','Column `plan` holds an object or array where a single value is needed. Got {}.',1750000000,1,0,'3ceb3980-6023-444a-8923-fdb73da887a5',1750000000,'53734a0a1c18cc020528c88a249b8839','[{"id":7,"named_user_id":"u7","plan":{}},[],{},"rows",false,[]]');
INSERT INTO "airship_problems" VALUES(84892425977081,8,'14','u14','','send','failed',NULL,NULL,1,0,'3ceb3980-6023-444a-8923-fdb73da887a5',1750000000,'53734a0a1c18cc020528c88a249b8839',NULL);
INSERT INTO "airship_problems" VALUES(129970737667653,3,'4','u2','','remove','failed',NULL,NULL,1,0,'b7883592-e2c7-48d6-9da5-423687821c70',1750000000,'55305ed1411bef78b37c740ebebf694e',NULL);
INSERT INTO "airship_problems" VALUES(129970737667653,7,'7','b7','','send','failed',NULL,1750000000,1,0,'b7883592-e2c7-48d6-9da5-423687821c70',1750000000,'55305ed1411bef78b37c740ebebf694e',NULL);
INSERT INTO "airship_problems" VALUES(129970737667653,8,'14','u7','','send','failed',NULL,NULL,1,0,'b7883592-e2c7-48d6-9da5-423687821c70',1750000000,'55305ed1411bef78b37c740ebebf694e',NULL);
CREATE TABLE airship_receipts (
	sync_id BIGINT NOT NULL, 
	number BIGINT NOT NULL, 
	outcome INTEGER NOT NULL, 
	at BIGINT NOT NULL, 
	reason TEXT, 
	operation_id TEXT, 
	push_ids TEXT, 
	changes TEXT, 
	PRIMARY KEY (sync_id, number)
);
INSERT INTO "airship_receipts" VALUES(23636609398591,2,2,1750000000,'Could not parse request body: Unknown or invalid segment: 00000000-0000-4000-8000-00000000dead (at audience)',NULL,NULL,'[1]');
INSERT INTO "airship_receipts" VALUES(23636609398591,3,6,1750000000,'The run ended while its request was in flight.',NULL,NULL,'[2]');
CREATE TABLE airship_records (
	sync_id BIGINT NOT NULL, 
	first_seq BIGINT NOT NULL, 
	chunk BLOB NOT NULL, 
	PRIMARY KEY (sync_id, first_seq)
);
INSERT INTO "airship_records" VALUES(23636609398591,5,X'785EAB56CA4C51B23234D2512ACFC857B2522A353452D2512AC849CC53B252CA4B2D2FCE492D29492D52D2512A4E4DCF4DCD2B89CF4C51B2523280025D306102222C4004880B85864AB55C00F1BE1879');
CREATE TABLE airship_runs (
	sync_id BIGINT NOT NULL, 
	run TEXT NOT NULL, 
	at BIGINT NOT NULL, 
	report TEXT NOT NULL, 
	PRIMARY KEY (sync_id, run)
);
INSERT INTO "airship_runs" VALUES(84892425977081,'445757ea-c4e0-4b51-a05c-30b890ca4deb',1750000000,'{"run":"445757ea-c4e0-4b51-a05c-30b890ca4deb","type":"named_users","mode":"mirror","started":"2025-06-15T15:06:40Z","ended":"2025-06-15T15:06:40Z","ok":true,"read":4,"from_ledger":0,"sent":3,"unchanged":0,"skipped":0,"removed":0,"rejected":1,"in_doubt":0,"unsent":0,"waiting":0,"errors":[]}');
INSERT INTO "airship_runs" VALUES(129970737667653,'76b94828-5a55-49b9-b935-238ee89ca68b',1750000000,'{"run":"76b94828-5a55-49b9-b935-238ee89ca68b","type":"tags","mode":"mirror","started":"2025-06-15T15:06:40Z","ended":"2025-06-15T15:06:40Z","ok":true,"read":4,"from_ledger":0,"sent":3,"unchanged":0,"skipped":0,"removed":0,"rejected":1,"in_doubt":0,"unsent":0,"waiting":0,"errors":[]}');
INSERT INTO "airship_runs" VALUES(87922161695645,'7e38cec2-cd4b-4914-bab0-72a2e5b61e91',1750000000,'{"run":"7e38cec2-cd4b-4914-bab0-72a2e5b61e91","type":"subscription_lists","mode":"upsert","started":"2025-06-15T15:06:40Z","ended":"2025-06-15T15:06:40Z","ok":true,"read":4,"from_ledger":0,"sent":3,"unchanged":0,"skipped":0,"removed":0,"rejected":1,"in_doubt":0,"unsent":0,"waiting":0,"errors":[]}');
INSERT INTO "airship_runs" VALUES(91159550183299,'bb38c6ff-b680-4021-a85a-64d7fcb24967',1750000000,'{"run":"bb38c6ff-b680-4021-a85a-64d7fcb24967","type":"custom_events","mode":"stream","started":"2025-06-15T15:06:40Z","ended":"2025-06-15T15:06:40Z","ok":true,"read":4,"from_ledger":0,"sent":3,"unchanged":0,"skipped":0,"removed":0,"rejected":1,"in_doubt":0,"unsent":0,"waiting":0,"errors":[]}');
INSERT INTO "airship_runs" VALUES(26658210692341,'c197f03a-5e58-4582-ae0d-63e91984f8a5',1750000000,'{"run":"c197f03a-5e58-4582-ae0d-63e91984f8a5","type":"templated_push","mode":"upsert","started":"2025-06-15T15:06:40Z","ended":"2025-06-15T15:06:40Z","ok":true,"read":4,"from_ledger":0,"sent":3,"unchanged":0,"skipped":0,"removed":0,"rejected":1,"in_doubt":0,"unsent":0,"waiting":0,"errors":[]}');
INSERT INTO "airship_runs" VALUES(23636609398591,'6c3403c1-15ad-4726-9319-570b14ffcf93',1750000000,'{"run":"6c3403c1-15ad-4726-9319-570b14ffcf93","type":"push","mode":"upsert","started":"2025-06-15T15:06:40Z","ended":"2025-06-15T15:06:40Z","ok":true,"read":4,"from_ledger":0,"sent":3,"unchanged":0,"skipped":0,"removed":0,"rejected":1,"in_doubt":0,"unsent":0,"waiting":0,"errors":[]}');
INSERT INTO "airship_runs" VALUES(99707234520631,'f64c5923-f6f0-4e39-b57e-f66e4668bb40',1750000000,'{"run":"f64c5923-f6f0-4e39-b57e-f66e4668bb40","type":"sequence","mode":"upsert","started":"2025-06-15T15:06:40Z","ended":"2025-06-15T15:06:40Z","ok":true,"read":4,"from_ledger":0,"sent":0,"unchanged":0,"skipped":4,"removed":0,"rejected":0,"in_doubt":0,"unsent":0,"waiting":0,"errors":[]}');
INSERT INTO "airship_runs" VALUES(49863797266077,'6bcebd11-b5ca-4c53-89e4-7f89a72ed300',1750000001,'{"run":"6bcebd11-b5ca-4c53-89e4-7f89a72ed300","type":"static_list","mode":"mirror","started":"2025-06-15T15:06:40Z","ended":"2025-06-15T15:06:41Z","ok":true,"read":4,"from_ledger":0,"sent":3,"unchanged":0,"skipped":0,"removed":0,"rejected":1,"in_doubt":0,"unsent":0,"waiting":0,"errors":[]}');
INSERT INTO "airship_runs" VALUES(73306167424748,'7f4ad5dc-fbd5-460b-b864-e5f7e3248b89',1750000000,'{"run":"7f4ad5dc-fbd5-460b-b864-e5f7e3248b89","type":"sms_channels","mode":"upsert","started":"2025-06-15T15:06:40Z","ended":"2025-06-15T15:06:40Z","ok":true,"read":4,"from_ledger":0,"sent":3,"unchanged":0,"skipped":0,"removed":0,"rejected":1,"in_doubt":0,"unsent":0,"waiting":0,"errors":[]}');
INSERT INTO "airship_runs" VALUES(25602076311273,'b8048d09-01f5-4493-bd3f-d5f16f3cef93',1750000000,'{"run":"b8048d09-01f5-4493-bd3f-d5f16f3cef93","type":"named_users","mode":"remove","started":"2025-06-15T15:06:40Z","ended":"2025-06-15T15:06:40Z","ok":true,"read":1,"from_ledger":0,"sent":0,"unchanged":0,"skipped":0,"removed":1,"rejected":0,"in_doubt":0,"unsent":0,"waiting":0,"errors":[]}');
INSERT INTO "airship_runs" VALUES(26658210692341,'d9d24ba0-49af-46cd-8d42-c76f0b15f821',1750000000,'{"run":"d9d24ba0-49af-46cd-8d42-c76f0b15f821","type":"templated_push","mode":"upsert","started":"2025-06-15T15:06:40Z","ended":"2025-06-15T15:06:40Z","ok":false,"read":1,"from_ledger":1,"sent":0,"unchanged":0,"skipped":0,"removed":0,"rejected":1,"in_doubt":1,"unsent":0,"waiting":0,"errors":["1 row is in doubt: their request may have reached Airship, so they will not be sent again. --status lists them."]}');
INSERT INTO "airship_runs" VALUES(91159550183299,'a51fc1e9-7242-46e8-8ca1-223580336a2e',1750000000,'{"run":"a51fc1e9-7242-46e8-8ca1-223580336a2e","type":"custom_events","mode":"stream","started":"2025-06-15T15:06:40Z","ended":"2025-06-15T15:06:40Z","ok":false,"read":1,"from_ledger":1,"sent":0,"unchanged":0,"skipped":0,"removed":0,"rejected":1,"in_doubt":0,"unsent":1,"waiting":0,"errors":["Airship answered 429 to POST http://127.0.0.1:1/api/custom-events: Too Many Requests."]}');
INSERT INTO "airship_runs" VALUES(26658210692341,'4f4993fa-2f65-488a-a1df-7f11e0f6d16f',1750000000,'{"run":"4f4993fa-2f65-488a-a1df-7f11e0f6d16f","type":"templated_push","mode":"upsert","started":"2025-06-15T15:06:40Z","ended":"2025-06-15T15:06:40Z","ok":false,"read":1,"from_ledger":1,"sent":0,"unchanged":0,"skipped":0,"removed":0,"rejected":0,"in_doubt":0,"unsent":2,"waiting":0,"errors":["Airship answered 429 to GET http://127.0.0.1:1/api/channels/00000000-0000-4000-8000-000000000000: Too Many Requests."]}');
INSERT INTO "airship_runs" VALUES(99707234520631,'7f83fb86-a3df-4cbc-a428-9f8e4898183f',1750000000,'{"run":"7f83fb86-a3df-4cbc-a428-9f8e4898183f","type":"sequence","mode":"upsert","started":"2025-06-15T15:06:40Z","ended":"2025-06-15T15:06:40Z","ok":false,"read":1,"from_ledger":0,"sent":0,"unchanged":0,"skipped":0,"removed":0,"rejected":0,"in_doubt":0,"unsent":1,"waiting":0,"errors":["Airship answered 429 to GET http://127.0.0.1:1/api/channels/00000000-0000-4000-8000-000000000000: Too Many Requests."]}');
INSERT INTO "airship_runs" VALUES(84892425977081,'3ceb3980-6023-444a-8923-fdb73da887a5',1750000000,'{"run":"3ceb3980-6023-444a-8923-fdb73da887a5","type":"named_users","mode":"mirror","started":"2025-06-15T15:06:40Z","ended":"2025-06-15T15:06:40Z","ok":false,"read":4,"from_ledger":1,"sent":0,"unchanged":2,"skipped":0,"removed":0,"rejected":1,"in_doubt":0,"unsent":2,"waiting":0,"errors":["Airship answered 429 to POST http://127.0.0.1:1/api/named_users/u14: Too Many Requests."]}');
INSERT INTO "airship_runs" VALUES(129970737667653,'b7883592-e2c7-48d6-9da5-423687821c70',1750000000,'{"run":"b7883592-e2c7-48d6-9da5-423687821c70","type":"tags","mode":"mirror","started":"2025-06-15T15:06:40Z","ended":"2025-06-15T15:06:40Z","ok":false,"read":4,"from_ledger":1,"sent":0,"unchanged":2,"skipped":0,"removed":0,"rejected":0,"in_doubt":0,"unsent":3,"waiting":0,"errors":["Airship answered 429 to POST http://127.0.0.1:1/api/named_users/tags: Too Many Requests."]}');
CREATE TABLE airship_suppressions (
	hash TEXT NOT NULL, 
	user_hash TEXT NOT NULL, 
	sync_id BIGINT NOT NULL, 
	is_requested BOOLEAN NOT NULL, 
	is_certain BOOLEAN NOT NULL, 
	at BIGINT NOT NULL, 
	PRIMARY KEY (hash)
)
 WITHOUT ROWID

;
INSERT INTO "airship_suppressions" VALUES('f583006278c4508135a855b67b0f7f0b','f583006278c4508135a855b67b0f7f0b',25602076311273,1,1,1750000000);
CREATE TABLE airship_sync_states (
	id BIGINT NOT NULL, 
	app_key TEXT NOT NULL, 
	name TEXT NOT NULL, 
	state TEXT NOT NULL, 
	last_run TEXT, 
	shared_type TEXT, 
	ran_at BIGINT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "airship_sync_states" VALUES(84892425977081,'sandbox-app-key-000001','profiles','{"type":"named_users","phase":"live","identity":{"stream":"rows","mode":"model","columns":"","values":"","key":"[''id'']","where":"","deleted_column":"","on_remove":"clear","api_url":"http://127.0.0.1:1"},"identity_since":1,"next_seq":9,"layout":{"columns":["id","_row_count","named_user_id","plan"],"dates":[],"objects":[],"key_properties":[],"from_singer":false,"declared":false,"decimals":[],"flags":[],"position_key":[]},"version":null,"removals_due_since":null,"tripped":null,"notes":{"attribute_keys":{"plan":"plan"}},"renamed_from":"","upgraded":false,"rendered_under":["",""]}','{"run":"3ceb3980-6023-444a-8923-fdb73da887a5","type":"named_users","mode":"mirror","started":"2025-06-15T15:06:40Z","ended":"2025-06-15T15:06:40Z","ok":false,"read":4,"from_ledger":1,"sent":0,"unchanged":2,"skipped":0,"removed":0,"rejected":1,"in_doubt":0,"unsent":2,"waiting":0,"errors":["Airship answered 429 to POST http://127.0.0.1:1/api/named_users/u14: Too Many Requests."]}',NULL,1750000000);
INSERT INTO "airship_sync_states" VALUES(129970737667653,'sandbox-app-key-000001','tags','{"type":"tags","phase":"live","identity":{"stream":"rows","mode":"model","columns":"","values":"","key":"[''id'']","where":"","deleted_column":"","api_url":"http://127.0.0.1:1"},"identity_since":1,"next_seq":9,"layout":{"columns":["id","_row_count","named_user_id","group","tags"],"dates":[],"objects":[],"key_properties":[],"from_singer":false,"declared":false,"decimals":[],"flags":[],"position_key":[]},"version":null,"removals_due_since":null,"tripped":null,"notes":{},"renamed_from":"","upgraded":false,"rendered_under":["",""]}','{"run":"b7883592-e2c7-48d6-9da5-423687821c70","type":"tags","mode":"mirror","started":"2025-06-15T15:06:40Z","ended":"2025-06-15T15:06:40Z","ok":false,"read":4,"from_ledger":1,"sent":0,"unchanged":2,"skipped":0,"removed":0,"rejected":0,"in_doubt":0,"unsent":3,"waiting":0,"errors":["Airship answered 429 to POST http://127.0.0.1:1/api/named_users/tags: Too Many Requests."]}','tags',1750000000);
INSERT INTO "airship_sync_states" VALUES(87922161695645,'sandbox-app-key-000001','subscriptions','{"type":"subscription_lists","phase":"live","identity":{"stream":"rows","mode":"model","columns":"","values":"fdfbd255b19067fc8eb322d30b508215","key":"[''id'']","where":"","deleted_column":"","api_url":"http://127.0.0.1:1"},"identity_since":1,"next_seq":5,"layout":{"columns":["id","_row_count","named_user_id","lists"],"dates":[],"objects":[],"key_properties":[],"from_singer":false,"declared":false,"decimals":[],"flags":[],"position_key":[]},"version":null,"removals_due_since":null,"tripped":null,"notes":{},"renamed_from":"","upgraded":false,"rendered_under":["",""]}','{"run":"7e38cec2-cd4b-4914-bab0-72a2e5b61e91","type":"subscription_lists","mode":"upsert","started":"2025-06-15T15:06:40Z","ended":"2025-06-15T15:06:40Z","ok":true,"read":4,"from_ledger":0,"sent":3,"unchanged":0,"skipped":0,"removed":0,"rejected":1,"in_doubt":0,"unsent":0,"waiting":0,"errors":[]}',NULL,1750000000);
INSERT INTO "airship_sync_states" VALUES(91159550183299,'sandbox-app-key-000001','events','{"type":"custom_events","phase":"live","identity":{"stream":"rows","mode":"stream","columns":"","values":"","key":"[''id'']","where":"","deleted_column":"","api_url":"http://127.0.0.1:1"},"identity_since":1,"next_seq":6,"layout":{"columns":["id","named_user_id","event_name"],"dates":[],"objects":[],"key_properties":[],"from_singer":false,"declared":false,"decimals":[],"flags":[],"position_key":[]},"version":null,"removals_due_since":null,"tripped":null,"notes":{},"renamed_from":"","upgraded":false,"rendered_under":["",""]}','{"run":"a51fc1e9-7242-46e8-8ca1-223580336a2e","type":"custom_events","mode":"stream","started":"2025-06-15T15:06:40Z","ended":"2025-06-15T15:06:40Z","ok":false,"read":1,"from_ledger":1,"sent":0,"unchanged":0,"skipped":0,"removed":0,"rejected":1,"in_doubt":0,"unsent":1,"waiting":0,"errors":["Airship answered 429 to POST http://127.0.0.1:1/api/custom-events: Too Many Requests."]}',NULL,1750000000);
INSERT INTO "airship_sync_states" VALUES(26658210692341,'sandbox-app-key-000001','pushes','{"type":"templated_push","phase":"live","identity":{"stream":"rows","mode":"model","columns":"","values":"","key":"[''id'']","where":"","deleted_column":"","api_url":"http://127.0.0.1:1"},"identity_since":1,"next_seq":7,"layout":{"columns":["id","named_user_id","plan","template_id"],"dates":[],"objects":[],"key_properties":[],"from_singer":false,"declared":false,"decimals":[],"flags":[],"position_key":[]},"version":null,"removals_due_since":null,"tripped":null,"notes":{},"renamed_from":"","upgraded":false,"rendered_under":["",""]}','{"run":"4f4993fa-2f65-488a-a1df-7f11e0f6d16f","type":"templated_push","mode":"upsert","started":"2025-06-15T15:06:40Z","ended":"2025-06-15T15:06:40Z","ok":false,"read":1,"from_ledger":1,"sent":0,"unchanged":0,"skipped":0,"removed":0,"rejected":0,"in_doubt":0,"unsent":2,"waiting":0,"errors":["Airship answered 429 to GET http://127.0.0.1:1/api/channels/00000000-0000-4000-8000-000000000000: Too Many Requests."]}',NULL,1750000000);
INSERT INTO "airship_sync_states" VALUES(23636609398591,'sandbox-app-key-000001','broadcasts','{"type":"push","phase":"live","identity":{"stream":"rows","mode":"model","columns":"","values":"","key":"[''id'']","where":"","deleted_column":"","api_url":"http://127.0.0.1:1"},"identity_since":1,"next_seq":6,"layout":{"columns":["id","who","plan","segment_id"],"dates":[],"objects":[],"key_properties":[],"from_singer":false,"declared":false,"decimals":[],"flags":[],"position_key":[]},"version":null,"removals_due_since":null,"tripped":null,"notes":{},"renamed_from":"","upgraded":false,"rendered_under":["",""]}','{"run":"6c3403c1-15ad-4726-9319-570b14ffcf93","type":"push","mode":"upsert","started":"2025-06-15T15:06:40Z","ended":"2025-06-15T15:06:40Z","ok":true,"read":4,"from_ledger":0,"sent":3,"unchanged":0,"skipped":0,"removed":0,"rejected":1,"in_doubt":0,"unsent":0,"waiting":0,"errors":[]}',NULL,1750000000);
INSERT INTO "airship_sync_states" VALUES(99707234520631,'sandbox-app-key-000001','sequences','{"type":"sequence","phase":"live","identity":{"stream":"rows","mode":"model","columns":"","values":"930c95cdb564b430ee56fbacb3a85b74","key":"[''id'']","where":"","deleted_column":"","api_url":"http://127.0.0.1:1"},"identity_since":1,"next_seq":6,"layout":{"columns":["id","named_user_id","entrance_id"],"dates":[],"objects":[],"key_properties":[],"from_singer":false,"declared":false,"decimals":[],"flags":[],"position_key":[]},"version":null,"removals_due_since":null,"tripped":null,"notes":{},"renamed_from":"","upgraded":false,"rendered_under":["",""]}','{"run":"7f83fb86-a3df-4cbc-a428-9f8e4898183f","type":"sequence","mode":"upsert","started":"2025-06-15T15:06:40Z","ended":"2025-06-15T15:06:40Z","ok":false,"read":1,"from_ledger":0,"sent":0,"unchanged":0,"skipped":0,"removed":0,"rejected":0,"in_doubt":0,"unsent":1,"waiting":0,"errors":["Airship answered 429 to GET http://127.0.0.1:1/api/channels/00000000-0000-4000-8000-000000000000: Too Many Requests."]}',NULL,1750000000);
INSERT INTO "airship_sync_states" VALUES(49863797266077,'sandbox-app-key-000001','members','{"type":"static_list","phase":"live","identity":{"stream":"rows","mode":"model","columns":"","values":"","key":"[''id'']","where":"","deleted_column":"","list":"","api_url":"http://127.0.0.1:1"},"identity_since":1,"next_seq":5,"layout":{"columns":["id","_row_count","named_user_id"],"dates":[],"objects":[],"key_properties":[],"from_singer":false,"declared":false,"decimals":[],"flags":[],"position_key":[]},"version":null,"removals_due_since":null,"tripped":null,"notes":{"creating":"rows","created":"rows","uploaded":"rows"},"renamed_from":"","upgraded":false,"rendered_under":["",""]}','{"run":"6bcebd11-b5ca-4c53-89e4-7f89a72ed300","type":"static_list","mode":"mirror","started":"2025-06-15T15:06:40Z","ended":"2025-06-15T15:06:41Z","ok":true,"read":4,"from_ledger":0,"sent":3,"unchanged":0,"skipped":0,"removed":0,"rejected":1,"in_doubt":0,"unsent":0,"waiting":0,"errors":[]}',NULL,1750000001);
INSERT INTO "airship_sync_states" VALUES(73306167424748,'sandbox-app-key-000001','numbers','{"type":"sms_channels","phase":"live","identity":{"stream":"rows","mode":"model","columns":"","values":"","key":"[''id'']","where":"","deleted_column":"","api_url":"http://127.0.0.1:1"},"identity_since":1,"next_seq":5,"layout":{"columns":["id","_row_count","msisdn","plan","sms_sender","opted_in"],"dates":[],"objects":[],"key_properties":[],"from_singer":false,"declared":false,"decimals":[],"flags":[],"position_key":[]},"version":null,"removals_due_since":null,"tripped":null,"notes":{"attribute_keys":{"plan":"plan"}},"renamed_from":"","upgraded":false,"rendered_under":["",""]}','{"run":"7f4ad5dc-fbd5-460b-b864-e5f7e3248b89","type":"sms_channels","mode":"upsert","started":"2025-06-15T15:06:40Z","ended":"2025-06-15T15:06:40Z","ok":true,"read":4,"from_ledger":0,"sent":3,"unchanged":0,"skipped":0,"removed":0,"rejected":1,"in_doubt":0,"unsent":0,"waiting":0,"errors":[]}','sms_channels',1750000000);
INSERT INTO "airship_sync_states" VALUES(25602076311273,'sandbox-app-key-000001','erasures','{"type":"named_users","phase":"live","identity":{"stream":"rows","mode":"remove","columns":"","values":"","key":"[''id'']","where":"","deleted_column":"","on_remove":"uninstall","api_url":"http://127.0.0.1:1"},"identity_since":1,"next_seq":2,"layout":{"columns":["id","_row_count","named_user_id","plan"],"dates":[],"objects":[],"key_properties":[],"from_singer":false,"declared":false,"decimals":[],"flags":[],"position_key":[]},"version":null,"removals_due_since":null,"tripped":null,"notes":{"attribute_keys":{"plan":"plan"},"uninstalled_before":2},"renamed_from":"","upgraded":false,"rendered_under":["",""]}','{"run":"b8048d09-01f5-4493-bd3f-d5f16f3cef93","type":"named_users","mode":"remove","started":"2025-06-15T15:06:40Z","ended":"2025-06-15T15:06:40Z","ok":true,"read":1,"from_ledger":0,"sent":0,"unchanged":0,"skipped":0,"removed":1,"rejected":0,"in_doubt":0,"unsent":0,"waiting":0,"errors":[]}',NULL,1750000000);
CREATE INDEX airship_changes_sync ON airship_changes (sync_id, id);
CREATE INDEX airship_history_age ON airship_history (sync_id, at);
CREATE INDEX airship_problems_key ON airship_problems (sync_id, "key");
CREATE INDEX airship_lines_source ON airship_lines (sync_id, at) WHERE source IS NOT NULL;
CREATE INDEX airship_lines_drifted ON airship_lines (subject) WHERE status = 4;
COMMIT;
